import { CurrentViewer, Refuses, Returns, ShopperOrVisitor, type Viewer } from '@hotshelf/platform';
import { clientAddress } from '@hotshelf/redis';
import { Body, Controller, Get, Ip, Patch } from '@nestjs/common';
import {
  type Session,
  type SessionPatch,
  sessionPatchSchema,
  sessionSchema,
} from './visitor-session.schemas.js';
import { VisitorSessionService } from './visitor-session.service.js';

@ShopperOrVisitor()
@Controller('me/session')
export class VisitorSessionController {
  constructor(private readonly sessions: VisitorSessionService) {}

  @Get()
  @Returns(sessionSchema)
  read(@CurrentViewer() viewer: Viewer): Promise<Session> {
    return this.sessions.read(viewer);
  }

  @Patch()
  @Returns(sessionSchema)
  @Refuses(503, 'Redis is down; it is safe to try again')
  change(
    @CurrentViewer() viewer: Viewer,
    @Body({ schema: sessionPatchSchema }) patch: SessionPatch,
    @Ip() ip: string,
  ): Promise<Session> {
    return this.sessions.change(viewer, patch, clientAddress({ ip }));
  }
}
