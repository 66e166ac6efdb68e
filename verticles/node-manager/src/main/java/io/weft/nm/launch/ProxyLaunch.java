package io.weft.nm.launch;

import io.weft.api.Launch;
import io.weft.api.Resources;
import io.weft.api.Serving;
import io.weft.api.Task;
import io.weft.nm.jvm.JvmCommand;
import io.weft.nm.store.InstanceRecord;
import io.weft.nm.store.NodeFolder;
import io.weft.protocol.Grant;
import java.time.Duration;
import java.util.List;

/**
 * Describes the container of a node's proxy. The proxy is the node's own program, so the node
 * supplies its command and its size.
 */
public final class ProxyLaunch {
  /** No app's bus has this id. */
  private static final String BUS = "proxy";

  private static final double CPUS = 2;
  private static final Serving SERVING =
      new Serving(List.of(), null, Duration.ofMinutes(1), Duration.ofSeconds(10), false);

  private ProxyLaunch() {}

  public static boolean isProxy(Grant.Command work) {
    return work.bus().equals(BUS);
  }

  public static boolean isProxy(InstanceRecord instance) {
    return BUS.equals(instance.bus());
  }

  /** Returns a grant whose work is a {@link Grant.Command}. */
  public static Grant complete(Grant proxy, long memoryBytes, NodeFolder folder) {
    Launch launch =
        Launch.of(JvmCommand.ofProxy(memoryBytes, folder.workDir(proxy.id())))
            .withEnv("MALLOC_ARENA_MAX", "2")
            .withServing(SERVING);
    return new Grant(
        proxy.id(),
        proxy.app(),
        proxy.user(),
        proxy.node(),
        Resources.of(memoryBytes, CPUS),
        new Grant.Command(new Task("proxy", 0, 1, 1), launch, BUS, false));
  }
}
