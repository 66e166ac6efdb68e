package io.weft.nm.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.WorkerExecutor;
import io.vertx.core.net.SocketAddress;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.DiskTask;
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
    if (path.getBytes(UTF_8).length <= MAX_PATH_BYTES) {
      return action.apply(SocketAddress.domainSocketAddress(path));
    }
    return workers
        .executeBlocking(
            () -> Files.createSymbolicLink(Files.createTempDirectory("weft").resolve("c"), folder),
            false)
        .compose(
            shortcut -> {
              DiskTask removal = () -> Disk.deleteTree(requireNonNull(shortcut.getParent()));
              return action
                  .apply(SocketAddress.domainSocketAddress(shortcut.resolve(name).toString()))
                  .eventually(() -> removal.runOn(workers));
            });
  }
}
