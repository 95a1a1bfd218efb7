// Drains on the first TERM and dies of a second, as many Node servers do.
const fs = require('fs');
const http = require('http');
const {setTimeout: sleep} = require('timers/promises');

const server = http.createServer(async (request, response) => {
  if (request.url === '/') return response.end('first-edition');
  fs.writeFileSync('started', '');
  while (!fs.existsSync('release')) await sleep(50);
  response.end('finished');
});
server.listen('http.sock');
process.once('SIGTERM', () => server.close());
process.on('SIGHUP', () => console.log('reloading'));
