// Drains on the first TERM or INT and dies of a second, as many Node servers do.
const {execSync} = require('child_process');
const fs = require('fs');
const http = require('http');
const {setTimeout: sleep} = require('timers/promises');

const name = process.argv[2] ?? 'http';
let edition = 'first-edition';
let stopping = false;

const server = http.createServer(async (request, response) => {
  if (request.url === '/') return response.end(edition);
  fs.writeFileSync('started', '');
  while (!fs.existsSync('release')) await sleep(50);
  if (request.url === '/cache') execSync('redis-cli -s redis.sock set work precious');
  response.end('finished');
});
server.listen({path: `${name}.sock`, readableAll: true, writableAll: true});

function stop() {
  if (stopping) process.exit(1);
  stopping = true;
  server.close(async () => {
    await sleep(150);
    console.log('last line');
    fs.writeFileSync(`${name}.saved`, '');
    process.exit(0);
  });
}
process.on('SIGTERM', stop);
process.on('SIGINT', stop);
process.on('SIGHUP', () => { edition = 'second-edition'; });
