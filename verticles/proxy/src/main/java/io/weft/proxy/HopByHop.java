package io.weft.proxy;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** The headers that describe one connection, and so end at the proxy. */
final class HopByHop {
  private static final List<AsciiString> NAMES =
      Stream.of(
              "connection",
              "keep-alive",
              "proxy-connection",
              "proxy-authenticate",
              "proxy-authorization",
              "te",
              "transfer-encoding",
              "upgrade",
              "http2-settings",
              // Netty's HTTP/2 codec adds these and acts on them.
              "x-http2-scheme",
              "x-http2-stream-id",
              "x-http2-path")
          .map(AsciiString::cached)
          .toList();

  private HopByHop() {}

  static void removeFrom(HttpHeaders headers) {
    Iterator<String> values = headers.valueStringIterator(HttpHeaderNames.CONNECTION);
    List<String> named = new ArrayList<>();
    while (values.hasNext()) {
      String value = values.next();
      if (!value.equalsIgnoreCase("keep-alive")) {
        named.addAll(List.of(value.split(",", -1)));
      }
    }
    for (String each : named) {
      String name = each.strip();
      // Without its length, a body would be read as the next request.
      if (!name.equalsIgnoreCase("content-length") && !name.equalsIgnoreCase("host")) {
        headers.remove(name);
      }
    }
    for (AsciiString name : NAMES) {
      headers.remove(name);
    }
  }

  static void addUpgrade(HttpHeaders headers) {
    headers
        .set(HttpHeaderNames.CONNECTION, "Upgrade")
        .set(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET);
  }

  /** Whether the body has no transfer coding that the proxy would have to undo, but chunks. */
  static boolean isOnlyChunked(HttpHeaders headers) {
    List<String> codings = headers.getAll(HttpHeaderNames.TRANSFER_ENCODING);
    return codings.size() == 1 && codings.get(0).equalsIgnoreCase("chunked");
  }
}
