package io.weft.yarn.shared;

import io.weft.protocol.handshake.UnprovenConnections;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.ipc.RpcConstants;
import org.apache.hadoop.ipc.Server;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Accepts the connections of Hadoop's RPC server, and reads their handshakes on a thread of its
 * own. The server's threads get only callers that have proved who they are. By itself, the server
 * keeps any number of silent connections, and allocates whatever length a stranger announces.
 */
final class RpcAcceptor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RpcAcceptor.class);
  private static final int HEADER_BYTES = 7;
  private static final int MAX_FRAME_BYTES = 16 << 10;

  /** A handshake has up to four frames. */
  private static final int MAX_FRAMES = 8;

  private static final int ACCEPTS_PER_TURN = 16;
  private static final Duration TICK = Duration.ofMillis(250);

  private final UnprovenConnections unproven = new UnprovenConnections(Endpoint.MAX_UNPROVEN);

  /** The oldest comes first. */
  private final Set<Handshake> handshakes = new LinkedHashSet<>();

  private final ServerInternals server;
  private final ServerSocketChannel socket;
  private final Selector selector;
  private final Thread thread;
  private volatile boolean closed;

  /** Call this before the server starts. */
  RpcAcceptor(Server server) throws IOException {
    this.server = new ServerInternals(server);
    this.socket = this.server.takeListeningSocket();
    this.selector = Selector.open();
    socket.register(selector, SelectionKey.OP_ACCEPT);
    this.thread = new Thread(this::run, "weft-yarn-handshakes-" + server.getPort());
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /** Call this before the server stops, which closes the port and all connections. */
  @Override
  public void close() {
    closed = true;
    selector.wakeup();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try (selector) {
      while (!closed) {
        selector.select(TICK.toMillis());
        for (SelectionKey key : selector.selectedKeys()) {
          if (!(key.attachment() instanceof Handshake handshake)) {
            accept();
          } else if (key.isValid()) {
            handshake.advance(key);
          }
        }
        selector.selectedKeys().clear();
        closeOverdue();
      }
    } catch (IOException | RuntimeException | LinkageError e) {
      LOG.error("YARN's port {} takes no more connections", server.server().getPort(), e);
    }
  }

  private void accept() {
    for (int accepted = 0; accepted < ACCEPTS_PER_TURN; accepted++) {
      try {
        SocketChannel channel = socket.accept();
        if (channel == null) {
          return;
        }
        new Handshake(channel, server.register(channel)).listen();
      } catch (IOException e) {
        // The process is out of open files, and the port would be ready again at once.
        LOG.debug("cannot accept a connection", e);
        LockSupport.parkNanos(TICK.toNanos());
        return;
      }
    }
  }

  private void closeOverdue() {
    while (!handshakes.isEmpty()) {
      Handshake oldest = handshakes.iterator().next();
      if (System.nanoTime() - oldest.sinceNanos < Endpoint.PROOF_DEADLINE.toNanos()) {
        return;
      }
      oldest.refuse();
    }
  }

  private enum Part {
    HEADER,
    LENGTH,
    FRAME
  }

  /** Reads exactly the handshake's bytes, so the first call is still in the socket afterwards. */
  private final class Handshake {
    private final long sinceNanos = System.nanoTime();
    private final SocketChannel channel;
    private final Server.Connection connection;
    private final UnprovenConnections.Place place;
    private Part part = Part.HEADER;
    private ByteBuffer buffer = ByteBuffer.allocate(HEADER_BYTES);
    private int frames;

    Handshake(SocketChannel channel, Server.Connection connection) {
      this.channel = channel;
      this.connection = connection;
      this.place = unproven.add(connection.getHostAddress(), this::refuse);
    }

    void listen() {
      handshakes.add(this);
      try {
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, this);
      } catch (IOException e) {
        refuse();
      }
    }

    void advance(SelectionKey key) {
      try {
        while (fill()) {
          if (take(buffer.flip())) {
            key.cancel();
            server.handOver(connection);
            forget();
            return;
          }
        }
      } catch (IOException e) {
        LOG.debug("{} is refused", connection, e);
        refuse();
      }
    }

    private boolean fill() throws IOException {
      if (channel.read(buffer) < 0) {
        throw new EOFException();
      }
      return !buffer.hasRemaining();
    }

    /** Returns whether the caller is proved. */
    private boolean take(ByteBuffer whole) throws IOException {
      if (part == Part.LENGTH) {
        int length = whole.getInt();
        if (length <= 0 || length > MAX_FRAME_BYTES || ++frames > MAX_FRAMES) {
          throw new IOException("the handshake is too long");
        }
        expect(Part.FRAME, length);
        return false;
      }
      Part taken = part;
      expect(Part.LENGTH, Integer.BYTES);
      if (taken == Part.FRAME) {
        return server.process(connection, whole);
      }
      // The header holds "hrpc", a version, a class of service and a way of authentication.
      if (whole.getInt() != RpcConstants.HEADER.getInt(0)
          || whole.get() != RpcConstants.CURRENT_VERSION) {
        throw new IOException("this is not Hadoop's RPC");
      }
      server.begin(connection, whole.get(HEADER_BYTES - 1));
      return false;
    }

    private void expect(Part next, int bytes) {
      part = next;
      buffer = ByteBuffer.allocate(bytes);
    }

    void refuse() {
      forget();
      try {
        server.close(connection);
      } catch (IOException e) {
        LOG.debug("cannot close {}", connection, e);
      }
    }

    private void forget() {
      handshakes.remove(this);
      place.leave();
    }
  }
}
