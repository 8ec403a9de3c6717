import { Module } from '@nestjs/common';
import { VisitorSessionController } from './visitor-session.controller.js';
import { VisitorSessions } from './visitor-sessions.service.js';

@Module({ controllers: [VisitorSessionController], providers: [VisitorSessions] })
export class VisitorSessionModule {}
