package io.weft.proxy;

import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.HttpConversionUtil;
import io.weft.api.Sizes;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The head of a client's request: whether it is acceptable, and what an instance gets of it. */
final class Request {
  static final String GRPC = "application/grpc";

  private static final Set<HttpMethod> IDEMPOTENT =
      Set.of(
          HttpMethod.GET,
          HttpMethod.HEAD,
          HttpMethod.OPTIONS,
          HttpMethod.TRACE,
          HttpMethod.PUT,
          HttpMethod.DELETE);
  private static final RequestTarget WHOLE_SERVER = new RequestTarget(null, "*", "/", "/");

  /** A header takes about this much memory besides its text. */
  private static final int HEADER_OVERHEAD_BYTES = 100;

  private final HttpRequest head;
  private final boolean chunked;
  private final boolean hasBody;
  private final boolean grpc;
  private final boolean webSocket;
  private final int headBytes;
  private final @Nullable ProxyError rejection;
  private RequestTarget target = WHOLE_SERVER;
  private String host = "";

  Request(HttpRequest head, boolean http2) {
    this.head = head;
    HttpHeaders headers = head.headers();
    boolean decoded = head.decoderResult().isSuccess();
    chunked = headers.contains(HttpHeaderNames.TRANSFER_ENCODING);
    hasBody =
        http2
            ? !(head instanceof LastHttpContent)
            : decoded && (chunked || HttpUtil.getContentLength(head, 0L) > 0);
    grpc = http2 && isGrpc(headers.get(HttpHeaderNames.CONTENT_TYPE, ""));
    webSocket =
        !http2
            && !hasBody
            && headers.containsValue(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET, true)
            && headers.containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE, true);
    headBytes = sizeOf(head);
    rejection = decoded ? check() : undecodable(head.decoderResult().cause());
  }

  HttpRequest head() {
    return head;
  }

  @Nullable ProxyError rejection() {
    return rejection;
  }

  RequestTarget target() {
    return target;
  }

  String host() {
    return host;
  }

  boolean hasBody() {
    return hasBody;
  }

  boolean isGrpc() {
    return grpc;
  }

  boolean isWebSocket() {
    return webSocket;
  }

  boolean isVersion10() {
    return head.protocolVersion().equals(HttpVersion.HTTP_1_0);
  }

  boolean isIdempotent() {
    return IDEMPOTENT.contains(head.method());
  }

  /** About how much memory the head takes. */
  int headBytes() {
    return headBytes;
  }

  /** How much of the body may pile up in the proxy while it is not passed on. */
  int unreadBodyBytes(boolean http2) {
    long most = http2 ? Http2CodecUtil.DEFAULT_WINDOW_SIZE : 2 * Limits.READ_BYTES;
    return hasBody ? (int) Math.min(most, HttpUtil.getContentLength(head, most)) : 0;
  }

  /** Turns the client's headers into the instance's. */
  void rewriteHeaders(ForwardingHeaders forwarding, TrustedProxies trusted) {
    HttpHeaders headers = head.headers();
    boolean takesTrailers =
        grpc || headers.containsValue(HttpHeaderNames.TE, HttpHeaderValues.TRAILERS, true);
    HopByHop.removeFrom(headers);
    forwarding.addTo(headers, host, trusted);
    if (chunked) {
      headers.remove(HttpHeaderNames.CONTENT_LENGTH);
      headers.set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
    } else if (!hasBody && !isIdempotent()) {
      headers.set(HttpHeaderNames.CONTENT_LENGTH, HttpHeaderValues.ZERO);
    }
    if (takesTrailers) {
      headers.set(HttpHeaderNames.TE, HttpHeaderValues.TRAILERS);
    }
    if (webSocket) {
      HopByHop.addUpgrade(headers);
    }
    if (grpc) {
      headers.set(HttpConversionUtil.ExtensionHeaderNames.SCHEME.text(), "http");
    }
  }

  /** The head for an instance, which is the whole request if that has no body. */
  HttpRequest toMessage() {
    return hasBody
        ? new DefaultHttpRequest(HttpVersion.HTTP_1_1, head.method(), target.uri(), head.headers())
        : new DefaultFullHttpRequest(
            HttpVersion.HTTP_1_1,
            head.method(),
            target.uri(),
            Unpooled.EMPTY_BUFFER,
            head.headers(),
            EmptyHttpHeaders.INSTANCE);
  }

  /** Refuses whatever an instance might read otherwise than the proxy does. */
  private @Nullable ProxyError check() {
    if (head.method().equals(HttpMethod.CONNECT)) {
      return new ProxyError(HttpResponseStatus.NOT_IMPLEMENTED, "the proxy does not take CONNECT");
    }
    if (chunked && (isVersion10() || !HopByHop.isOnlyChunked(head.headers()))) {
      return ProxyError.badRequest("the only Transfer-Encoding is chunked, in HTTP/1.1");
    }
    // Netty reads eight bytes of body after the keys of an early WebSocket draft, which no header
    // announces.
    if (head.headers().contains(HttpHeaderNames.SEC_WEBSOCKET_KEY1)) {
      return ProxyError.badRequest("the proxy takes only the WebSockets of RFC 6455");
    }
    try {
      if (!(head.uri().equals("*") && head.method().equals(HttpMethod.OPTIONS))) {
        target = RequestTarget.parse(head.uri());
      }
    } catch (IllegalArgumentException malformed) {
      return ProxyError.badRequest(String.valueOf(malformed.getMessage()));
    }
    return checkHost();
  }

  private @Nullable ProxyError checkHost() {
    List<String> hosts = head.headers().getAll(HttpHeaderNames.HOST);
    if (hosts.isEmpty() ? !isVersion10() : hosts.lastIndexOf(hosts.get(0)) != hosts.size() - 1) {
      return ProxyError.badRequest("a request needs one Host header");
    }
    host = requireNonNullElse(target.authority(), hosts.isEmpty() ? "" : hosts.get(0));
    if (!isHost(host)) {
      return ProxyError.badRequest("the request's host is not a name or an address");
    }
    if (hosts.size() != 1 || target.authority() != null) {
      head.headers().set(HttpHeaderNames.HOST, host);
    }
    return null;
  }

  private static boolean isHost(String text) {
    for (int i = 0; i < text.length(); i++) {
      char next = text.charAt(i);
      if (next > 'z' || (!Character.isLetterOrDigit(next) && ".:-_[]%".indexOf(next) < 0)) {
        return false;
      }
    }
    return true;
  }

  /** gRPC-Web is plain HTTP. */
  private static boolean isGrpc(String contentType) {
    return contentType.startsWith(GRPC) && !contentType.startsWith("-", GRPC.length());
  }

  private static int sizeOf(HttpRequest head) {
    int bytes = head.uri().length();
    Iterator<Map.Entry<CharSequence, CharSequence>> headers = head.headers().iteratorCharSequence();
    while (headers.hasNext()) {
      Map.Entry<CharSequence, CharSequence> header = headers.next();
      bytes += header.getKey().length() + header.getValue().length() + HEADER_OVERHEAD_BYTES;
    }
    return bytes;
  }

  private static ProxyError undecodable(Throwable cause) {
    if (cause instanceof TooLongHttpLineException) {
      return new ProxyError(
          HttpResponseStatus.REQUEST_URI_TOO_LONG,
          "a request's first line may have " + Sizes.format(Limits.LINE_BYTES));
    }
    if (cause instanceof TooLongHttpHeaderException) {
      return new ProxyError(
          HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
          "a request may have %d headers, of %s in all"
              .formatted(Limits.HEADERS, Sizes.format(Limits.HEADER_BYTES)));
    }
    return ProxyError.badRequest("the request is not valid HTTP");
  }
}
