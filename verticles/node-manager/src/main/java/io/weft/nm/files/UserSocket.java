package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.weft.cluster.host.Programs;
import io.weft.nm.users.Account;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A socket whose TCP connection belongs to a container's user, although this process is root.
 * Firewalls and local servers go by the user who has made a connection. Java cannot change its
 * user, so {@code relay.pl} connects, and passes the bytes on through a Unix socket.
 */
final class UserSocket extends Socket {
  private static final String CONNECTED = "connected";

  private record Link(InetSocketAddress peer, Process relay, SocketChannel channel) {}

  private final Account account;
  private volatile @Nullable Link link;

  private UserSocket(Account account) {
    super(Proxy.NO_PROXY);
    this.account = account;
  }

  /** Returns an unconnected socket. Without an account, it is this process's own. */
  static Socket of(@Nullable Account account) {
    return account == null ? new Socket(Proxy.NO_PROXY) : new UserSocket(account);
  }

  @Override
  public void connect(SocketAddress endpoint, int timeoutMillis) throws IOException {
    InetSocketAddress peer = (InetSocketAddress) endpoint;
    if (peer.isUnresolved()) {
      throw new UnknownHostException(peer.getHostString());
    }
    // Only this process's user can enter a temporary folder.
    Path folder = Files.createTempDirectory("weft-relay-");
    Path path = folder.resolve("socket");
    try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      listener.bind(UnixDomainSocketAddress.of(path));
      Process relay = startRelay(path, peer);
      try {
        awaitConnection(relay, timeoutMillis);
        SocketChannel channel = listener.accept();
        channel.configureBlocking(false);
        link = new Link(peer, relay, channel);
      } catch (IOException e) {
        relay.destroyForcibly();
        throw e;
      }
    } finally {
      Files.deleteIfExists(path);
      Files.deleteIfExists(folder);
    }
  }

  @Override
  public boolean isConnected() {
    return link != null;
  }

  @Override
  public @Nullable InetAddress getInetAddress() {
    Link current = link;
    return current == null ? null : current.peer().getAddress();
  }

  @Override
  public int getPort() {
    Link current = link;
    return current == null ? 0 : current.peer().getPort();
  }

  /** The real address is the relay's. A connected socket must name one all the same. */
  @Override
  public @Nullable SocketAddress getLocalSocketAddress() {
    return link == null ? null : new InetSocketAddress(0);
  }

  /** Hadoop's client reads a file's blocks only through a channel. */
  @Override
  public @Nullable SocketChannel getChannel() {
    Link current = link;
    return current == null ? null : current.channel();
  }

  @Override
  public InputStream getInputStream() throws IOException {
    Link current = requireLink();
    return new InputStream() {
      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
      }

      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        return length == 0 ? 0 : receive(current, ByteBuffer.wrap(bytes, offset, length));
      }
    };
  }

  @Override
  public OutputStream getOutputStream() throws IOException {
    SocketChannel channel = requireLink().channel();
    return new OutputStream() {
      @Override
      public void write(int one) throws IOException {
        write(new byte[] {(byte) one}, 0, 1);
      }

      @Override
      public void write(byte[] bytes, int offset, int length) throws IOException {
        ByteBuffer rest = ByteBuffer.wrap(bytes, offset, length);
        while (rest.hasRemaining()) {
          if (channel.write(rest) == 0) {
            await(channel, SelectionKey.OP_WRITE);
          }
        }
      }
    };
  }

  @Override
  public void shutdownInput() throws IOException {
    requireLink().channel().shutdownInput();
  }

  @Override
  public void shutdownOutput() throws IOException {
    requireLink().channel().shutdownOutput();
  }

  @Override
  public synchronized void close() throws IOException {
    Link current = link;
    if (current != null) {
      current.relay().destroyForcibly();
      current.channel().close();
    }
    super.close();
  }

  private Process startRelay(Path path, InetSocketAddress peer) throws IOException {
    ProcessBuilder relay =
        new ProcessBuilder(
            Programs.named("perl"),
            "-",
            path.toString(),
            Integer.toString(account.uid()),
            Integer.toString(account.gid()),
            account.groupList(" "),
            HexFormat.of().formatHex(peer.getAddress().getAddress()),
            Integer.toString(peer.getPort()));
    relay.environment().clear();
    try (InputStream script = requireNonNull(UserSocket.class.getResourceAsStream("relay.pl"))) {
      Process started = relay.redirectErrorStream(true).start();
      try (OutputStream in = started.getOutputStream()) {
        script.transferTo(in);
      }
      return started;
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Destroying a process cannot fail.
  private static void awaitConnection(Process relay, int timeoutMillis) throws IOException {
    CompletableFuture<Boolean> inTime = new CompletableFuture<>();
    if (timeoutMillis > 0) {
      inTime.completeOnTimeout(false, timeoutMillis, TimeUnit.MILLISECONDS);
    }
    inTime.thenAccept(
        answered -> {
          if (!answered) {
            relay.toHandle().destroyForcibly();
          }
        });
    String answer = relay.inputReader(UTF_8).readLine();
    if (!inTime.complete(true)) {
      throw new SocketTimeoutException("Connect timed out");
    }
    if (!CONNECTED.equals(answer)) {
      throw new ConnectException(requireNonNullElse(answer, "its connection was killed"));
    }
  }

  private int receive(Link from, ByteBuffer buffer) throws IOException {
    int count = from.channel().read(buffer);
    while (count == 0) {
      await(from.channel(), SelectionKey.OP_READ);
      count = from.channel().read(buffer);
    }
    // A reply of unknown length ends with its connection, so a broken one must not look closed.
    if (count < 0 && !endsInOrder(from.relay())) {
      throw new SocketException("the connection broke");
    }
    return count;
  }

  private boolean endsInOrder(Process relay) throws IOException {
    long timeoutMillis = getSoTimeout() == 0 ? Integer.MAX_VALUE : getSoTimeout();
    try {
      return relay.waitFor(timeoutMillis, TimeUnit.MILLISECONDS) && relay.exitValue() == 0;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private void await(SocketChannel channel, int operation) throws IOException {
    try (Selector selector = Selector.open()) {
      channel.register(selector, operation);
      if (selector.select(getSoTimeout()) == 0) {
        throw new SocketTimeoutException("Read timed out");
      }
    }
  }

  private Link requireLink() throws SocketException {
    Link current = link;
    if (current == null) {
      throw new SocketException("Socket is not connected");
    }
    return current;
  }
}
