// Runs in a real terminal window: `mirror.js SOCKET` shows a terminal screen there, and ends with it.
import { connect } from 'node:net'

const socket = connect(process.argv[2] ?? '')
process.stdin.setRawMode(true).pipe(socket).pipe(process.stdout)
socket.on('error', () => {}).on('close', () => process.exit())
