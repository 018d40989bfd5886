const [command, service, , number = '1'] = process.argv.slice(2)
const line = (n) =>
  n % 500 === 0
    ? `ERROR ${service} request ${n} failed: upstream timed out`
    : `INFO ${service} request ${n} served in ${(n * 37) % 90} ms`
const page = (n) => Array.from({ length: 60 }, (_, index) => line((n - 1) * 60 + index + 1))

if (command === 'errors') console.log([500, 1000].map(line).join('\n'))
else console.log(page(Number(number)).join('\n'))
