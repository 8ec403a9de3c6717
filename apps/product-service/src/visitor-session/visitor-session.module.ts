import { Module } from '@nestjs/common';
import { VisitorSessionController } from './visitor-session.controller.js';
import { VisitorSessionService } from './visitor-session.service.js';

@Module({ controllers: [VisitorSessionController], providers: [VisitorSessionService] })
export class VisitorSessionModule {}
