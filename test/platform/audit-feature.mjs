// Preloaded into the built service: one more feature, which records each product event that it handles.
import { Inject, Module } from '@nestjs/common';
import { productsChanged } from '../../dist/apps/product-service/src/catalog/products/product-events.js';
import { features } from '../../dist/apps/product-service/src/features.js';
import { Database } from '../../dist/libs/platform/src/index.js';
import { StreamService } from '../../dist/libs/redis/src/index.js';

class AuditModule {
  constructor(streams, database) {
    streams.consume(productsChanged, { group: 'audit', claimAfter: '1s' }, async ({ products }, { id }) => {
      await database.query('INSERT INTO audit VALUES ($1, $2)', [products[0].minPrice, id]);
    });
  }
}
Inject(StreamService)(AuditModule, undefined, 0);
Inject(Database)(AuditModule, undefined, 1);
Module({})(AuditModule);
features.push(AuditModule);
