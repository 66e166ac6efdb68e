package io.weft.yarn.node;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.weft.protocol.handshake.UnprovenConnections;
import io.weft.yarn.shared.Endpoint;
import io.weft.yarn.shared.Payload;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.ShuffleChannelHandlerContext;
import org.apache.hadoop.mapred.ShuffleChannelInitializer;
import org.apache.hadoop.mapred.ShuffleHandler;
import org.apache.hadoop.mapreduce.security.token.JobTokenSecretManager;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.api.ApplicationInitializationContext;
import org.apache.hadoop.yarn.server.api.ApplicationTerminationContext;
import org.apache.hadoop.yarn.server.api.AuxiliaryLocalPathHandler;
import org.jspecify.annotations.Nullable;

/** Runs Hadoop's shuffle server, from when a job first needs it. Any thread may call. */
final class Shuffle implements AuxiliaryLocalPathHandler {
  private static final Pattern OUTPUT =
      Pattern.compile("usercache/[^/]+/appcache/(application_\\d+_\\d+)/(output/.+)");

  private final Map<String, AppFolder> folders = new ConcurrentHashMap<>();
  private final StickyPort port;
  private @Nullable Server server;

  Shuffle(StickyPort port) {
    this.port = port;
  }

  /** The server's port, encoded as MapReduce's tasks expect it. */
  ByteBuffer address() throws IOException {
    return ShuffleHandler.serializeMetaData(server().boundPort);
  }

  void addJob(Payload job, String user, AppFolder folder) throws IOException {
    folders.put(job.application(), folder);
    server()
        .initializeApplication(
            new ApplicationInitializationContext(
                user,
                ApplicationId.fromString(job.application()),
                ByteBuffer.wrap(Base64.getDecoder().decode(job.shuffleToken()))));
  }

  void removeJob(Payload job, AppFolder folder) throws IOException {
    if (folders.remove(job.application(), folder)) {
      server()
          .stopApplication(
              new ApplicationTerminationContext(ApplicationId.fromString(job.application())));
    }
  }

  /** Whether another app has this job's id. Users choose the ids, so one could name another's. */
  boolean belongsToAnotherApp(Payload job, AppFolder folder) {
    return !folders.getOrDefault(job.application(), folder).equals(folder);
  }

  synchronized void stop() {
    if (server != null) {
      server.stop();
    }
  }

  @Override
  public org.apache.hadoop.fs.Path getLocalPathForRead(String path) throws IOException {
    Matcher wanted = OUTPUT.matcher(path);
    AppFolder folder = wanted.matches() ? folders.get(wanted.group(1)) : null;
    if (folder == null) {
      throw new NoSuchFileException(path);
    }
    return new org.apache.hadoop.fs.Path(folder.hold(wanted.group(2)).toString());
  }

  @Override
  public Iterable<org.apache.hadoop.fs.Path> getAllLocalPathsForRead(String path)
      throws IOException {
    return List.of(getLocalPathForRead(path));
  }

  @Override
  public org.apache.hadoop.fs.Path getLocalPathForWrite(String path) throws IOException {
    throw new IOException("the shuffle writes nothing");
  }

  @Override
  public org.apache.hadoop.fs.Path getLocalPathForWrite(String path, long size) throws IOException {
    return getLocalPathForWrite(path);
  }

  private synchronized Server server() throws IOException {
    if (server == null) {
      Server fresh = new Server();
      fresh.setAuxiliaryLocalPathHandler(this);
      fresh.init(new Configuration());
      fresh.start();
      try {
        server = port.bind(fresh::listen, listening -> listening.boundPort);
      } catch (IOException e) {
        fresh.stop();
        throw e;
      }
    }
    return server;
  }

  /** Binds to one address. Hadoop's own handler would listen on every address of the host. */
  private static final class Server extends ShuffleHandler {
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(NioIoHandler.newFactory());
    private final UnprovenConnections unproven = new UnprovenConnections(Endpoint.MAX_UNPROVEN);
    int boundPort;

    @Override
    protected void serviceStart() {
      userRsrc = new ConcurrentHashMap<>();
      secretManager = new JobTokenSecretManager();
    }

    Server listen(InetSocketAddress address) throws IOException {
      ShuffleChannelHandlerContext handlers = createHandlerContext();
      ChannelFuture bound =
          new ServerBootstrap()
              .group(loops)
              .channel(NioServerSocketChannel.class)
              .childHandler(
                  new ShuffleChannelInitializer(handlers, null) {
                    @Override
                    public void initChannel(SocketChannel channel)
                        throws GeneralSecurityException, IOException {
                      super.initChannel(channel);
                      ShuffleGuard.addTo(channel, unproven, secretManager);
                    }
                  })
              .bind(address)
              .awaitUninterruptibly();
      if (!bound.isSuccess()) {
        throw new IOException(
            "the shuffle cannot listen on " + address + ": " + bound.cause().getMessage());
      }
      allChannels.add(bound.channel());
      boundPort = ((InetSocketAddress) bound.channel().localAddress()).getPort();
      handlers.port = boundPort;
      return this;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for its threads.
    protected void serviceStop() throws Exception {
      super.serviceStop();
      loops.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }
  }
}
