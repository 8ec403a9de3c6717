import {
  CurrentShopper,
  jsonBody,
  Returns,
  ReturnsPublic,
  sendPublic,
  type Shopper,
  ShopperOnly,
  ShopperOrVisitor,
} from '@hotshelf/platform';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  type BoardQuery,
  boardQuerySchema,
  boardSchema,
  type FriendsBoard,
  friendsBoardSchema,
} from '../loyalty.schemas.js';
import { BoardsService } from './boards.service.js';

@Controller()
export class BoardsController {
  constructor(private readonly boards: BoardsService) {}

  @Get('leaderboard')
  @ShopperOrVisitor({ optional: true })
  @ReturnsPublic(boardSchema)
  async everyone(
    @Query({ schema: boardQuerySchema }) query: BoardQuery,
    @CurrentShopper() shopper: Shopper | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const board = await this.boards.everyone(query, shopper?.id);
    // A shopper's copy names people, so it stays private. CORS may have set Vary already.
    reply.header('vary', [reply.getHeader('vary') ?? [], 'Authorization'].flat().join(', '));
    if (shopper) reply.send(board);
    else sendPublic(reply, jsonBody(board));
  }

  @Get('me/leaderboard')
  @ShopperOnly()
  @Returns(friendsBoardSchema)
  friends(
    @Query({ schema: boardQuerySchema }) query: BoardQuery,
    @CurrentShopper() shopper: Shopper,
  ): Promise<FriendsBoard> {
    return this.boards.friends(query, shopper.id);
  }
}
