// What every backend must do. `confines` adds what all but `none` must do.
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import type { Limits, Sandbox } from '../../src/sandbox/seam.ts'
import { folder } from '../support/folder.ts'
import { sharesLoopback } from './neighbours.ts'
import { detached, isRunning, open, serve, sides, uniqueSeconds, until } from './support.ts'

type Get = (limits?: Partial<Limits>) => Promise<Sandbox>

export function runsCommands(get: Get, { handsStreams = process.platform === 'linux' } = {}) {
  test('a command gets the folder, input and listed variables, and gives back its outputs and status', async () => {
    const { run, work } = await open(await get(), { env: { GIVEN: 'a\nb' } })
    const script = 'pwd; cat; echo "$GIVEN|$EXTRA|$CALLERS"; echo trouble >&2; exit 7'
    const ran = await run(['--env', 'EXTRA=x=y', 'sh', '-c', script], { input: 'in\n', env: { CALLERS: 'secret' } })
    expect(ran).toMatchObject({ code: 7, stdout: `${work}\nin\na\nb|x=y|\n` })
    expect(ran.output).toContain('trouble')
    expect(await run(['no-such-program'])).toMatchObject({ code: 127, output: 'no-such-program: command not found\n' })
    expect((await run(['sh', '-c', 'kill -TERM $$'])).how).toBe('was killed by SIGTERM')
  })

  test('any arguments and any bytes pass through a shim unchanged', async () => {
    const { borrower } = await sides(await get(), { show: ['sh', '-c', 'printf "%s\\0" "$@"', 'sh'], copy: ['cat'] })
    const words = fc
      .sample(fc.string({ unit: 'binary' }), { seed: 3, numRuns: 200 })
      .map((word) => word.replaceAll('\0', ''))
    const args = ['--env', 'A=b', '', '--', 'a\nb', `'"$x!\\`, '*', 'x'.repeat(100_000), ...words, '']
    expect((await borrower.run(['show', ...args])).stdout).toBe(args.map((arg) => `${arg}\0`).join(''))
    expect(await borrower.sh(`show "$(printf '\\377')" | od -An -tx1`)).toMatch(/^\s*ff\s+00\s*$/)
    expect(await borrower.sh('head -c 5000000 /dev/urandom >in; copy <in | copy | cmp - in && echo same')).toBe(
      'same\n',
    )
    expect(await borrower.sh('yes | copy | head -n 1')).toBe('y\n')
  })

  test('a shim keeps the folder, the order of the outputs and the status, and only allowed variables', async () => {
    const script = 'pwd; echo 1; echo 2 >&2; echo "3 $STYLE $OWN $OTHER"; exit 9'
    const { borrower } = await sides(await get(), { greet: ['sh', '-c', script] }, { env: { OWN: 'own' } })
    expect(
      await borrower.sh('mkdir "a b"; cd "a b"; STYLE="so loud" OTHER=no OWN=no greet >log 2>&1; echo $?; cat log'),
    ).toBe(`9\n${borrower.work}/a b\n1\n2\n3 so loud own \n`)
  })

  test.skipIf(!handsStreams)('a shim leaves alone the input that its command does not read', async () => {
    const { borrower } = await sides(await get(), { say: ['echo'] })
    expect(await borrower.sh('seq 3 | while read n; do say $n; done')).toBe('1\n2\n3\n')
  })

  test('a long-lived command answers line by line', async () => {
    const { start } = await open(await get())
    const server = await start('echo ready; while read line; do echo "got $line"; done')
    for (const line of ['one', 'two']) {
      server.stdin.write(`${line}\n`)
      expect(String(await once(server.stdout, 'data'))).toBe(`got ${line}\n`)
    }
    server.stdin.end()
    expect((await server.exited).code).toBe(0)
  })

  test('signals reach a lent command, and a killed caller takes it along', async () => {
    const seconds = uniqueSeconds()
    const { borrower } = await sides(await get(), {
      trapper: ['perl', '-e', '$| = 1; $SIG{INT} = sub { exit 42 }; print "ready"; sleep 1 while 1'],
      sleeper: ['sh', '-c', `trap "" TERM; sleep ${seconds} & echo ready; wait`],
    })
    const trapper = await borrower.start('exec trapper')
    process.kill(trapper.pid!, 'SIGINT')
    expect((await trapper.exited).code).toBe(42)
    const sleeper = await borrower.start('exec sleeper')
    await until(() => isRunning(seconds))
    process.kill(sleeper.pid!, 'SIGKILL')
    await until(async () => !(await isRunning(seconds)))
  })

  test('a server left in the background answers the next command', async () => {
    const { sh, work } = await open(await get())
    const server = `http.createServer((_, out) => out.end('alive')).listen(0, '127.0.0.1', function () { console.log(this.address().port) })`
    await sh('node -e "$1" >port 2>&1 &', server)
    await until(() => existsSync(join(work, 'port')) && readFileSync(join(work, 'port'), 'utf8'))
    expect(await sh('curl -s 127.0.0.1:$(cat port)')).toBe('alive')
  })

  test('closing ends everything, detached or running, and nothing runs afterwards', async () => {
    const { sh, run, start, enclosure } = await open(await get())
    const marks = [uniqueSeconds(), uniqueSeconds(), uniqueSeconds()] as const
    await sh(`${detached(marks[0])}; sleep ${marks[1]} >/dev/null 2>&1 &`)
    const running = await start(`echo ready; sleep ${marks[2]}`)
    for (const mark of marks) await until(() => isRunning(mark))
    await Promise.all([enclosure.close(), enclosure.close()])
    expect(await Promise.all(marks.map(isRunning))).toEqual([false, false, false])
    expect((await running.exited).code).not.toBe(0)
    expect(await run(['true'])).toMatchObject({
      code: 125,
      output: 'The sandbox could not run the command: it has been closed\n',
    })
  })

  test('many first commands at once start it once, from a long path with odd characters', async () => {
    const scratch = join(folder(), `it's "a $b!`, 'x'.repeat(120))
    mkdirSync(scratch, { recursive: true })
    const { sh } = await open(await get(), { scratch })
    const numbers = Array.from({ length: 8 }, (_, index) => `${index}\n`)
    expect(await Promise.all(numbers.map((number) => sh(`echo ${number}`)))).toEqual(numbers)
  })
}

export function confines(get: Get) {
  test('the deepest mount decides, under every name of a path', async () => {
    const root = folder({
      'my app/open': 'open\n',
      'my app/.env': 'SECRET',
      'my app/keys/key': 'SECRET',
      'my app/keys/public/note': 'note\n',
      'my app/out/kept/file': 'kept\n',
      outside: 'SECRET',
    })
    symlinkSync('my app', join(root, 'link'))
    const access = {
      link: 'read',
      'my app/.env': 'hide',
      'link/keys': 'hide',
      'my app/keys/public': 'read',
      'my app/out': 'write',
      'my app/out/kept': 'read',
      absent: 'write',
    } as const
    const mounts = Object.entries(access).map(([path, access]) => ({ path: join(root, path), access }))
    const { sh } = await open(await get(), { mounts: mounts.reverse() })
    for (const name of ['link', 'my app']) {
      const read = 'cd "$1"; cat open .env keys/key keys/public/note ../outside out/kept/file 2>/dev/null'
      expect(await sh(read, join(root, name))).toBe('open\nnote\nkept\n')
      const write =
        'cd "$1"; for f in open .env keys/new out/new out/kept/file /new /usr/new /etc/new; do (echo x >$f) 2>/dev/null && echo $f; done'
      expect(await sh(write, join(root, name))).toBe('out/new\n')
    }
    expect(readFileSync(join(root, 'my app/out/new'), 'utf8')).toBe('x\n')
  })

  test('a link left in a writable folder brings nothing in', async () => {
    const [work, outside] = [folder(), folder({ file: 'SECRET' })]
    const { sh } = await open(await get(), { work, mounts: [{ path: join(work, 'docs'), access: 'read' }] })
    symlinkSync(outside, join(work, 'docs'))
    expect(await sh('cat docs/file "$1/file" 2>/dev/null; echo done', outside)).toBe('done\n')
  })

  test('its own scripts cannot be changed from inside, even when they lie in a writable folder', async () => {
    const work = folder()
    const scratch = join(work, 'scratch')
    mkdirSync(scratch)
    const { sh, enclosure } = await open(await get(), { work, scratch })
    const before = readFileSync(enclosure.launcher, 'utf8')
    const script =
      'for f in launch door/call.pl door/new inside/new porch/new; do (echo x >scratch/$f) 2>/dev/null && echo $f; done; mv scratch moved 2>/dev/null || echo held'
    expect(await sh(script)).toBe('held\n')
    expect(readFileSync(enclosure.launcher, 'utf8')).toBe(before)
  })

  test('a borrower runs what was lent, and neither reads it nor runs anything else there', async () => {
    const product = folder({ 'cli.sh': '# SECRET source\necho "hello $* [$NODE_OPTIONS]"' })
    const { borrower, lender, loan } = await sides(
      await get(),
      { greet: ['sh', join(product, 'cli.sh')] },
      { mounts: [{ path: product, access: 'read' }], env: { TOKEN: 'SECRET' } },
    )
    expect(await borrower.sh('greet Dana')).toBe('hello Dana []\n')
    const scratch = dirname(lender.enclosure.launcher)
    expect(
      await borrower.sh('cat "$1/cli.sh" "$2"/inside/* /proc/*/environ; env; "$2/launch" env', product, scratch),
    ).not.toContain('SECRET')
    const edited = `sed 's/ -- / --env NODE_OPTIONS=x /' "$1/greet" >mine; sh mine cat file`
    expect(await borrower.sh(edited, loan.bin)).toBe('hello cat file []\n')
  })

  test("a lent command that shows files cannot show the launcher's key", async () => {
    const { borrower, lender } = await sides(await get(), { show: ['sh', '-c', 'ls -R "$0"; cat "$0"/* "$0"/*/*'] })
    const scratch = dirname(lender.enclosure.launcher)
    const shown = await borrower.sh('show "$1"', scratch)
    expect(shown).toContain('serve.pl')
    expect(shown).not.toContain(readFileSync(join(scratch, 'key'), 'utf8'))
  })

  test('a folder that is not inside is named', async () => {
    const { run } = await open(await get())
    const cwd = folder()
    expect((await run(['true'], { cwd })).output).toBe(
      `The folder ${cwd} does not exist in the sandbox, so the command runs in /.\n`,
    )
  })

  test('system programs work, without privileges', async () => {
    const { sh } = await open(await get())
    const script = `whoami >/dev/null && echo 'a b' | awk '{ print $2 }' && git init -q . && git status --short &&
      python3 -c 'import multiprocessing, tempfile; multiprocessing.Lock(); tempfile.mkstemp(); print("python")'`
    expect(await sh(script)).toBe('b\npython\n')
    if (process.platform !== 'linux') return
    expect(await sh('grep -E "CapEff|CapBnd|NoNewPrivs" /proc/self/status')).toMatch(
      /^CapEff:\s0+\nCapBnd:\s0+\nNoNewPrivs:\s1\n$/,
    )
  })

  test('temporary files last from one command to the next, and no other enclosure sees them', async () => {
    const [one, other] = [await open(await get()), await open(await get())]
    const file = (await one.sh('f=$(mktemp); echo kept >$f; echo $f')).trim()
    expect(await one.sh('cat $1', file)).toBe('kept\n')
    expect(await other.sh('cat $1', file)).not.toContain('kept')
  })

  test('with no host listed, only the given ports answer, both ways', async () => {
    const [page, other] = [await serve(), await serve()]
    const { sh } = await open(await get(), { ports: [page.port] })
    expect(await sh('curl -s $1/page; curl -s $2 || echo refused', page.url, other.url)).toBe(
      'hello from /page\nrefused\n',
    )
    const upgraded = `const socket = net.connect(${page.port}, 'localhost').on('data', data => { console.log(String(data)); socket.end() })
      socket.write('GET / HTTP/1.1\\r\\nConnection: upgrade\\r\\nUpgrade: echo\\r\\n\\r\\n'); setInterval(() => socket.write('.'), 50).unref()
      socket.once('data', () => process.exit())`
    expect(await sh('node -e "$1"', upgraded)).toMatch(/^\.+\n$/)
    expect(other.asked).toEqual([])
  })

  // Linux answers at every 127.x address, so the other addresses stand in for other machines.
  test.skipIf(process.platform !== 'linux')(
    'listed hosts answer unmodified programs, and others are refused and named',
    async () => {
      const work = folder()
      const pem = join(work, 'server.pem')
      await execa('openssl', [
        'req',
        '-x509',
        '-newkey',
        'ec',
        '-pkeyopt',
        'ec_paramgen_curve:prime256v1',
        '-nodes',
        '-subj',
        '/CN=test',
        '-addext',
        'subjectAltName=IP:127.0.0.2',
        '-keyout',
        pem,
        '-out',
        pem,
      ])
      const listed = [await serve('127.0.0.2'), await serve('127.0.0.2', pem), await serve()]
      const [page, unlisted] = [await serve(), await serve('127.0.0.3')]
      const { sh, enclosure } = await open(await get(), {
        work,
        hosts: ['127.0.0.2', `localhost:${listed[2]!.port}`],
        ports: [page.port],
        env: { CURL_CA_BUNDLE: pem, SSL_CERT_FILE: pem, NODE_EXTRA_CA_CERTS: pem },
      })
      const urls = [...listed, page, unlisted].map(({ url }) => url)
      const clients = {
        curl: 'for url; do curl -sf $url/curl || echo refused; done',
        python: `python3 -c 'import sys, urllib.request as r
for url in sys.argv[1:]:
  try: print(r.urlopen(url + "/python").read().decode(), end="")
  except OSError: print("refused")' "$@"`,
        fetch: `node --input-type=module -e 'for (const url of process.argv.slice(1))
        process.stdout.write(await fetch(url + "/fetch").then(reply => reply.text(), () => "refused\\n"))' "$@"`,
        get: `node --input-type=module -e 'for (const url of process.argv.slice(1)) { const { get } = await import(url.split(":")[0])
        process.stdout.write(await new Promise(end => get(url + "/get", reply => reply.on("data", end)).on("error", () => end("refused\\n")))) }' "$@"`,
      }
      for (const [name, client] of Object.entries(clients)) {
        expect(await sh(client, ...urls)).toBe(`${`hello from /${name}\n`.repeat(4)}refused\n`)
      }
      expect(await sh('curl -s --noproxy "*" $1 || echo refused', unlisted.url)).toBe('refused\n')
      expect(unlisted.asked).toEqual([])
      expect(enclosure.blockedHosts()).toEqual([unlisted.host])
    },
  )

  // Seatbelt gives an enclosure no loopback of its own.
  describe.skipIf(process.platform !== 'linux')('a shared loopback', () => sharesLoopback(get))

  test('every limit that it reports holds', async () => {
    const { sh, enclosure, work } = await open(await get({ memoryMb: 256, processes: 32, fileMb: 1 }))
    expect(enclosure.limits.fileMb).toBe(1)
    await sh('head -c 2000000 /dev/zero >big')
    expect(readFileSync(join(work, 'big')).length).toBe(2 ** 20)
    const take = `perl -e '$x = "x" x ($ARGV[0] << 20); print "took"' $1`
    expect(await sh(take, '20')).toBe('took')
    if (enclosure.limits.memoryMb) expect(await sh(take, '300')).not.toContain('took')
    const forks = `perl -e 'my @all; for (1 .. 40) { my $pid = fork // last; $pid or exec "sleep", 900; push @all, $pid } kill 9, @all; print 0 + @all'`
    if (enclosure.limits.processes) expect(Number(await sh(forks))).toBeLessThan(32)
  })

  test('an unused enclosure starts nothing', async () => {
    const scratch = folder()
    const { enclosure } = await open(await get(), { scratch, hosts: ['example.test'] })
    expect(readdirSync(join(scratch, 'door'))).not.toContain('socket')
    await enclosure.close()
  })
}
