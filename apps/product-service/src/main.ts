import { serve } from '@hotshelf/platform';
import { AppModule } from './app.module.js';

await serve(AppModule);
