package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.net.SocketAddress;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Function;

/** Reaches the Unix sockets in a container's folder, however long its path is. */
public final class UnixSockets {
  /**
   * A socket's path holds only about this many bytes. A longer one is reached through a link to its
   * folder.
   */
  private static final int MAX_PATH_BYTES = 100;

  private UnixSockets() {}

  /**
   * Calls {@code action}, which binds or connects, with an address that is valid until it
   * completes.
   */
  public static <T> Future<T> at(
      Path folder, String name, WorkerExecutor workers, Function<SocketAddress, Future<T>> action) {
    String path = folder.resolve(name).toString();
    if (fits(path)) {
      return action.apply(SocketAddress.domainSocketAddress(path));
    }
    return workers
        .executeBlocking(() -> shortcutTo(folder), false)
        .compose(
            shortcut -> {
              DiskTask removal = () -> Disk.deleteTree(requireNonNull(shortcut.getParent()));
              return action
                  .apply(SocketAddress.domainSocketAddress(shortcut.resolve(name).toString()))
                  .eventually(() -> removal.runOn(workers));
            });
  }

  /** This blocks. */
  static SocketChannel connect(Path folder, String name) throws IOException {
    if (fits(folder.resolve(name).toString())) {
      return SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve(name)));
    }
    Path shortcut = shortcutTo(folder);
    try {
      return SocketChannel.open(UnixDomainSocketAddress.of(shortcut.resolve(name)));
    } finally {
      Disk.deleteTree(requireNonNull(shortcut.getParent()));
    }
  }

  private static boolean fits(String path) {
    return path.getBytes(UTF_8).length <= MAX_PATH_BYTES;
  }

  private static Path shortcutTo(Path folder) throws IOException {
    return Files.createSymbolicLink(Files.createTempDirectory("weft").resolve("c"), folder);
  }
}
