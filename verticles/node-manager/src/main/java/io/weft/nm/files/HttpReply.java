package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;

/**
 * The reply to one request on a connected socket, as a stream of its body. The JDK's clients cannot
 * be given a socket, so Netty's decoder reads the reply. This blocks.
 */
final class HttpReply extends InputStream {
  private static final int BUFFER_BYTES = 1 << 16;
  private static final int MAX_HEAD_BYTES = 300 << 10;
  private static final int MAX_INTERIM_REPLIES = 10;

  private final EmbeddedChannel decoder =
      new EmbeddedChannel(
          new HttpResponseDecoder(
              new HttpDecoderConfig()
                  .setMaxHeaderSize(MAX_HEAD_BYTES)
                  .setMaxChunkSize(BUFFER_BYTES)
                  .setAllowDuplicateContentLengths(true)
                  .setStrictLineParsing(false)));
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private final InputStream in;
  private final HttpResponse head;
  private InputStream chunk = InputStream.nullInputStream();
  private boolean ended;

  /** Reads the reply's head. */
  HttpReply(InputStream in) throws IOException {
    this.in = in;
    try {
      this.head = finalHead();
    } catch (IOException e) {
      decoder.finishAndReleaseAll();
      throw e;
    }
  }

  /** Sends a request that has no body. {@code line} is its method and its target. */
  static HttpReply to(Socket socket, String line, Map<String, String> headers) throws IOException {
    send(socket, line, headers, new byte[0]);
    return new HttpReply(new LowSpeedLimit(socket.getInputStream(), System::nanoTime));
  }

  static void send(Socket socket, String line, Map<String, String> headers, byte[] body)
      throws IOException {
    StringBuilder request = new StringBuilder(line).append(" HTTP/1.1\r\n");
    headers.forEach((name, value) -> request.append(name + ": " + value + "\r\n"));
    socket
        .getOutputStream()
        .write(ArrayUtils.addAll(request.append("\r\n").toString().getBytes(ISO_8859_1), body));
  }

  int status() {
    return head.status().code();
  }

  /** Whether the status is that of a failure which may pass. */
  boolean isWorthRetrying() {
    return status() >= HttpURLConnection.HTTP_INTERNAL_ERROR
        || status() == HttpURLConnection.HTTP_CLIENT_TIMEOUT
        || status() == HttpResponseStatus.TOO_MANY_REQUESTS.code();
  }

  /** How long the server asks to be left alone. Its header holds seconds or a date. */
  Duration retryAfter() {
    String wait = requireNonNullElse(header("Retry-After"), "");
    return Optional.ofNullable(DateFormatter.parseHttpDate(wait))
        .map(date -> Duration.between(Instant.now(), date.toInstant()))
        .orElseGet(() -> Duration.ofSeconds(NumberUtils.toInt(wait)));
  }

  @Nullable String header(String name) {
    return head.headers().get(name);
  }

  /** The body's length, or -1 if it is unknown. */
  long length() {
    return HttpUtil.getContentLength(head, -1L);
  }

  @Override
  public int read() throws IOException {
    return fill() ? chunk.read() : -1;
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    return fill() ? chunk.read(bytes, offset, length) : -1;
  }

  /** Leaves the socket open, since a tunnel goes on after its reply. */
  @Override
  public void close() {
    decoder.finishAndReleaseAll();
  }

  private HttpResponse finalHead() throws IOException {
    // An interim reply is decoded as a head and an empty body.
    for (int parts = 0; parts <= 2 * MAX_INTERIM_REPLIES; parts++) {
      HttpObject part = next();
      ReferenceCountUtil.release(part);
      if (part instanceof HttpResponse reply
          && reply.status().codeClass() != HttpStatusClass.INFORMATIONAL) {
        return reply;
      }
    }
    throw new IOException("its server sends only interim replies");
  }

  private boolean fill() throws IOException {
    while (chunk.available() == 0 && !ended) {
      HttpContent part = (HttpContent) next();
      chunk = new ByteArrayInputStream(ByteBufUtil.getBytes(part.content()));
      ended = part instanceof LastHttpContent;
      part.release();
    }
    return chunk.available() > 0;
  }

  private HttpObject next() throws IOException {
    while (decoder.inboundMessages().isEmpty()) {
      if (!decoder.isOpen()) {
        throw new IOException("the reply ends early");
      }
      int count = in.read(buffer);
      if (count < 0) {
        decoder.finish();
      } else {
        decoder.writeInbound(Unpooled.copiedBuffer(buffer, 0, count));
      }
    }
    Object part = decoder.readInbound();
    if (part instanceof HttpObject http && http.decoderResult().isSuccess()) {
      return http;
    }
    ReferenceCountUtil.release(part);
    throw new IOException("its server's reply is not valid HTTP");
  }
}
