package io.weft.proxy;

import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.TooLongHttpHeaderException;

/** Limits the number of headers, since a short one takes many times its length in memory. */
final class BoundedHeaders extends DefaultHttpHeaders {
  private static final HttpHeadersFactory FACTORY =
      new HttpHeadersFactory() {
        @Override
        public HttpHeaders newHeaders() {
          return new BoundedHeaders();
        }

        @Override
        public HttpHeaders newEmptyHeaders() {
          return new BoundedHeaders();
        }
      };

  static HttpDecoderConfig decoderConfig() {
    return new HttpDecoderConfig()
        .setMaxInitialLineLength(Limits.LINE_BYTES)
        .setMaxHeaderSize(Limits.HEADER_BYTES)
        .setMaxChunkSize(Limits.READ_BYTES)
        .setHeadersFactory(FACTORY)
        .setTrailersFactory(FACTORY);
  }

  /** The decoder adds through this method. The proxy uses {@code set}, which has no limit. */
  @Override
  public HttpHeaders add(CharSequence name, Object value) {
    if (size() >= Limits.HEADERS) {
      throw new TooLongHttpHeaderException("more than " + Limits.HEADERS + " headers");
    }
    return super.add(name, value);
  }
}
