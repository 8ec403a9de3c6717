import { ConsoleLogger, Logger, type Type } from '@nestjs/common';
import type { NestApplicationContext } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { readSettings, SettingsError } from './config/read-settings.js';
import { createApp } from './http/create-app.js';

/** Below the 30 s that Kubernetes and ECS allow before they kill. */
const SHUTDOWN_DEADLINE_MS = 20_000;
const IDLE_SWEEP_MS = 50;

const logger = new Logger('Service');

/** Validates the environment, boots and listens until SIGTERM or SIGINT. A failed boot exits with 1. */
export async function serve(rootModule: Type): Promise<void> {
  Logger.overrideLogger(new ConsoleLogger({ json: true, flattenParams: true }));
  try {
    const settings = readSettings(process.env);
    const app = await createApp(rootModule, settings);
    await app.listen(settings.port, settings.host);

    let stopping: Promise<void> | undefined;
    for (const signal of ['SIGTERM', 'SIGINT']) {
      process.on(signal, () => {
        stopping ??= stop(app, signal, settings.shutdownDelayMs + SHUTDOWN_DEADLINE_MS);
      });
    }
    const url = await app.getUrl();
    logger.log(`Listening on ${url}`, { url });
  } catch (error) {
    if (error instanceof SettingsError) exitWith(error.message);
    exitWith('The service could not start', error);
  }
}

async function stop(app: NestFastifyApplication, signal: string, deadlineMs: number): Promise<void> {
  logger.log(`Stopping on ${signal}`);
  setTimeout(() => exitWith(`Work was still running ${deadlineMs} ms after ${signal}`), deadlineMs);

  // Node closes only the connections that are idle when it stops listening, and would wait for the
  // keep-alive timeout of those that were answering a request.
  const server = app.getHttpServer();
  setInterval(() => {
    if (!server.listening) server.closeIdleConnections();
  }, IDLE_SWEEP_MS);

  // The hooks need the signal, which the application takes and its interface omits.
  const context: Pick<NestApplicationContext, 'close'> = app;
  await context.close(signal).catch((error: unknown) => exitWith('The service did not stop cleanly', error));
  process.exit(0);
}

function exitWith(message: string, cause?: unknown): never {
  if (cause instanceof Error) logger.fatal(`${message}: ${cause.message}`, { stack: cause.stack });
  else logger.fatal(message);
  process.exit(1);
}
