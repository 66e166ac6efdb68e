package io.weft.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/** One end of a connection, which a test reads and writes by hand. */
final class Wire implements AutoCloseable {
  static final int PATIENCE_MILLIS = 15_000;

  final Socket socket;
  private final InputStream in;

  Wire(Socket socket) throws IOException {
    this.socket = socket;
    socket.setSoTimeout(PATIENCE_MILLIS);
    socket.setTcpNoDelay(true);
    in = new BufferedInputStream(socket.getInputStream());
  }

  Wire send(String text) throws IOException {
    socket.getOutputStream().write(text.getBytes(ISO_8859_1));
    return this;
  }

  /** Sends a head, whose lines are given without their ends. */
  Wire sendHead(String... lines) throws IOException {
    return send(String.join("\r\n", lines) + "\r\n\r\n");
  }

  Wire get(String path) throws IOException {
    return sendHead("GET " + path + " HTTP/1.1", "Host: shop");
  }

  Wire post(String body) throws IOException {
    return send(
        "POST / HTTP/1.1\r\nHost: shop\r\nContent-Length: %d\r\n\r\n%s"
            .formatted(body.length(), body));
  }

  Wire reply(String body) throws IOException {
    return send("HTTP/1.1 200 OK\r\nContent-Length: " + body.length() + "\r\n\r\n" + body);
  }

  /** Reads a head, and returns its lines in lower case. */
  List<String> head() throws IOException {
    return readUntil("\r\n\r\n").strip().toLowerCase(Locale.ROOT).lines().toList();
  }

  /** Reads a reply that has a length, and returns its status and body, as in "200 hello". */
  String answer() throws IOException {
    List<String> head = head();
    String length =
        head.stream().filter(line -> line.startsWith("content-length: ")).findFirst().orElseThrow();
    return head.get(0).split(" ")[1] + " " + read(Integer.parseInt(length.split(" ")[1])).strip();
  }

  String read(int bytes) throws IOException {
    return new String(in.readNBytes(bytes), ISO_8859_1);
  }

  String readUntil(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    while (text.indexOf(end, text.length() - end.length()) < 0) {
      int next = in.read();
      assertThat(next).as("the byte after '%s'", text).isNotNegative();
      text.append((char) next);
    }
    return text.toString();
  }

  /** Reads until the other end has finished. */
  String rest() throws IOException {
    return new String(in.readAllBytes(), ISO_8859_1);
  }

  /** Reads until the other end closes or resets the connection. */
  void awaitClose() throws IOException {
    try {
      in.transferTo(OutputStream.nullOutputStream());
    } catch (SocketException reset) {
      assertThat(reset).hasMessageContaining("reset");
    }
  }

  /** Writes on a thread of its own until that fails, and counts the bytes. */
  Flood flood() {
    Flood flood = new Flood(new AtomicLong(), new CompletableFuture<>());
    new Thread(
            () -> {
              byte[] block = new byte[8192];
              try {
                while (true) {
                  socket.getOutputStream().write(block);
                  flood.bytes().addAndGet(block.length);
                }
              } catch (IOException closed) {
                flood.ended().complete(null);
              }
            })
        .start();
    return flood;
  }

  record Flood(AtomicLong bytes, CompletableFuture<Void> ended) {
    /** Waits until no more is taken, and returns how much was. */
    long awaitStall() {
      AtomicLong last = new AtomicLong(-1);
      await().until(() -> last.getAndSet(bytes.get()) == bytes.get() && last.get() > 0);
      return last.get();
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
