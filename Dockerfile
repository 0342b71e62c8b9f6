# The image for `kplan watch` in a cluster; see docs/watch.md. Add helm, kustomize or sops if your sources need them.
FROM node:22-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN node .config/build.mjs --cli /opt/kplan

# The bundle needs nothing but Node.
FROM node:22-slim
COPY --from=build /opt/kplan /opt/kplan
# A number, so that the kubelet can check runAsNonRoot.
USER 1000:1000
ENTRYPOINT ["node", "/opt/kplan/kplan.js"]
CMD ["--help"]
