// A replica in a process of its own, on the built library. It runs the exports of a job file when asked.
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import * as hotshelf from '../../../dist/libs/redis/src/index.js';

const [jobsUrl, options] = process.argv.slice(2);
const jobs = await import(jobsUrl);
class AppModule {}
Module({ imports: [hotshelf.RedisModule.forRoot(JSON.parse(options))] })(AppModule);
const app = await NestFactory.createApplicationContext(AppModule, { logger: false });
const service = (name) => app.get(hotshelf[name]);

process.on('message', ({ id, job, input }) => {
  jobs[job](service, input).then(
    (result) => process.send({ id, result }),
    (error) => process.send({ id, error: error.stack }),
  );
});
process.on('disconnect', () => process.exit());
process.send({ id: 0 });
