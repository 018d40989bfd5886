// Preloaded into Node programs in an enclosure that may reach some hosts. Node ignores the proxy variables, so each
// connection to another machine is led through the proxy here, beneath `fetch`, `https` and every other client.
const net = require('node:net')

const { HTTP_PROXY, NO_PROXY = '' } = process.env
const proxy = URL.canParse(HTTP_PROXY) ? new URL(HTTP_PROXY) : undefined
const direct = NO_PROXY.split(',')
const connect = net.Socket.prototype.connect

net.Socket.prototype.connect = function (...args) {
  const [options, onConnect] = Array.isArray(args[0]) ? args[0] : net._normalizeArgs(args)
  const { host = 'localhost', port, path } = options
  const isProxy = host === proxy?.hostname && String(port) === proxy.port
  if (!proxy || path || isProxy || direct.includes(host)) return connect.apply(this, args)
  this.connecting = true
  openTunnel(net.isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`).then(
    async (tunnel) => {
      this.once('close', () => tunnel.destroy())
      const relay = await relayTo(tunnel, this)
      if (this.destroyed) tunnel.destroy()
      else connect.call(this, { ...options, host: '127.0.0.1', port: relay, family: 4 }, onConnect)
    },
    (error) => this.destroy(error),
  )
  return this
}

function openTunnel(target) {
  return new Promise((resolve, reject) => {
    const request = { host: proxy.hostname, port: proxy.port, method: 'CONNECT', path: target, agent: false }
    require('node:http')
      .request(request)
      .on('error', reject)
      .on('connect', ({ statusCode }, tunnel, head) => {
        tunnel.on('error', () => {}).unshift(head)
        if (statusCode === 200) return resolve(tunnel.unref())
        tunnel.destroy()
        const error = new Error(`connect ECONNREFUSED ${target}: the sandbox's proxy answered ${statusCode}`)
        reject(Object.assign(error, { code: 'ECONNREFUSED' }))
      })
      .end()
  })
}

// TLS works on a socket's own descriptor, so the program's socket needs a real connection. This port takes just that
// one, since the room's other side shares the loopback.
function relayTo(tunnel, socket) {
  return new Promise((resolve) => {
    const relay = net.createServer({ allowHalfOpen: true }, (near) => {
      const { address, port } = socket.address() ?? {}
      if (near.remoteAddress !== address || near.remotePort !== port) return near.destroy()
      relay.close()
      tunnel.allowHalfOpen = true
      tunnel.on('error', () => near.destroy())
      near.unref().on('error', () => tunnel.destroy())
      near.pipe(tunnel).pipe(near)
    })
    relay.listen({ port: 0, host: '127.0.0.1', exclusive: true }, () => resolve(relay.unref().address().port))
  })
}
