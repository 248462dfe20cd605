FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /fakebroker ./cmd/fakebroker

FROM scratch
COPY --from=build /fakebroker /fakebroker
USER 65534:65534
EXPOSE 9092
ENTRYPOINT ["/fakebroker"]
CMD ["serve", "--listen", "0.0.0.0:9092"]
