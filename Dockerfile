FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:24-slim
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000
WORKDIR /app
# The files stay root's, so the service cannot change its own code. It writes nothing to disk.
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# For the built pages, in apps/*/dist.
COPY --from=build /app/apps apps
# The image's `node` user, by number, which is how Kubernetes checks `runAsNonRoot`.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK --interval=5s --timeout=3s --start-period=30s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health/ready`).then((reply) => process.exit(reply.ok ? 0 : 1))"]
# Not through npm, so that SIGTERM reaches the service and it drains.
CMD ["node", "--enable-source-maps", "dist/apps/product-service/src/main.js"]
