# An image with the command and its Python environment, which needs no network at run time.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /transom ./cmd/transom

FROM python:3.12-slim
COPY --from=build /transom /usr/local/bin/transom
RUN useradd --create-home transom
USER transom
RUN transom setup
WORKDIR /data
ENTRYPOINT ["transom"]
