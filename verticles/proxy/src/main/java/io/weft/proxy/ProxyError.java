package io.weft.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;

/** A reply that the proxy gives by itself. */
record ProxyError(HttpResponseStatus status, String reason) {
  private static final String GRPC_MESSAGE = "grpc-message";

  static ProxyError badRequest(String reason) {
    return new ProxyError(HttpResponseStatus.BAD_REQUEST, reason);
  }

  static ProxyError unavailable(String reason) {
    return new ProxyError(HttpResponseStatus.SERVICE_UNAVAILABLE, reason);
  }

  static ProxyError badGateway(String reason) {
    return new ProxyError(HttpResponseStatus.BAD_GATEWAY, reason);
  }

  FullHttpResponse toReply(Request request) {
    if (request.isGrpc()) {
      FullHttpResponse reply =
          new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
      addGrpcStatus(reply.headers().set(HttpHeaderNames.CONTENT_TYPE, Request.GRPC));
      return reply;
    }
    byte[] text = ("weft: " + reason + "\n").getBytes(UTF_8);
    FullHttpResponse reply =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1,
            status,
            request.head().method().equals(HttpMethod.HEAD)
                ? Unpooled.EMPTY_BUFFER
                : Unpooled.wrappedBuffer(text));
    reply
        .headers()
        .set(HttpHeaderNames.CONTENT_TYPE, "text/plain; charset=utf-8")
        .set(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE)
        .setInt(HttpHeaderNames.CONTENT_LENGTH, text.length);
    if (status.equals(HttpResponseStatus.SERVICE_UNAVAILABLE)) {
      reply.headers().setInt(HttpHeaderNames.RETRY_AFTER, 1);
    }
    return reply;
  }

  /** Ends a gRPC reply that has begun. */
  LastHttpContent toTrailers() {
    LastHttpContent last = new DefaultLastHttpContent();
    addGrpcStatus(last.trailingHeaders());
    return last;
  }

  private void addGrpcStatus(HttpHeaders headers) {
    String code =
        switch (status.code()) {
          case 404 -> GrpcStatus.UNIMPLEMENTED;
          case 502, 503, 504 -> GrpcStatus.UNAVAILABLE;
          default -> GrpcStatus.INTERNAL;
        };
    headers.set(GrpcStatus.HEADER, code).set(GRPC_MESSAGE, "weft: " + reason);
  }
}
