package io.weft.yarn.node;

import static java.util.Objects.requireNonNull;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.net.SocketFactory;
import org.apache.hadoop.conf.Configurable;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Reads an {@code hdfs:} URL over connections that belong to a container's user. This blocks. */
final class HdfsSource {
  private static final String READ_ID = "weft.read.id";

  /** Hadoop makes its socket factory from a class name, so the factory finds its read by an id. */
  private static final Map<String, Supplier<Socket>> SOCKETS_BY_READ = new ConcurrentHashMap<>();

  private HdfsSource() {}

  static InputStream open(URI url, String user, Supplier<Socket> sockets, Configuration site)
      throws IOException {
    String id = UUID.randomUUID().toString();
    Configuration conf = new Configuration(site);
    conf.set(READ_ID, id);
    conf.set("hadoop.rpc.socket.factory.class.default", UserSockets.class.getName());
    conf.unset("hadoop.rpc.socket.factory.class.ClientProtocol");
    // Cached connections and short-circuit reads would be the node's, and not the user's.
    conf.setInt("dfs.client.socketcache.capacity", 0);
    conf.setBoolean("dfs.client.read.shortcircuit", false);
    conf.setBoolean("dfs.client.domain.socket.data.traffic", false);
    SOCKETS_BY_READ.put(id, sockets);
    try {
      return read(url, FileSystem.newInstance(url, conf, user), id);
    } catch (InterruptedException e) {
      SOCKETS_BY_READ.remove(id);
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the node is stopping");
    } catch (IOException | RuntimeException e) {
      SOCKETS_BY_READ.remove(id);
      throw e;
    }
  }

  private static InputStream read(URI url, FileSystem files, String id) throws IOException {
    try {
      return new FilterInputStream(
          files.open(new Path(url.getScheme(), url.getAuthority(), url.getPath()))) {
        @Override
        public void close() throws IOException {
          SOCKETS_BY_READ.remove(id);
          try (files) {
            super.close();
          }
        }
      };
    } catch (IOException | RuntimeException e) {
      files.close();
      throw e;
    }
  }

  private static final class UserSockets extends SocketFactory implements Configurable {
    private @Nullable Configuration conf;

    @Override
    public void setConf(Configuration conf) {
      this.conf = conf;
    }

    @Override
    public Configuration getConf() {
      return requireNonNull(conf);
    }

    @Override
    public Socket createSocket() throws IOException {
      Supplier<Socket> sockets = SOCKETS_BY_READ.get(getConf().get(READ_ID));
      if (sockets == null) {
        throw new IOException("the file is closed");
      }
      return sockets.get();
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
      Socket socket = createSocket();
      socket.connect(new InetSocketAddress(host, port));
      return socket;
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
      return createSocket(InetAddress.getByName(host), port);
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress from, int fromPort)
        throws IOException {
      return createSocket(host, port);
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress from, int fromPort)
        throws IOException {
      return createSocket(host, port);
    }
  }
}
