package io.weft.junit;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.weft.api.Outcome;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.cluster.host.Disk;
import io.weft.sdk.MasterVerticle;
import io.weft.sdk.WeftClient;
import io.weft.sdk.internal.ClientSettings;
import io.weft.server.LocalCluster;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.slf4j.LoggerFactory;

/**
 * Runs a cluster on loopback for the tests of one class. Its daemons are in the test's JVM, and its
 * containers are real processes. Register it in a static field:
 *
 * <pre>{@code
 * @RegisterExtension static final WeftExtension WEFT = new WeftExtension();
 * }</pre>
 */
public final class WeftExtension implements BeforeAllCallback, AfterAllCallback {
  private final int nodes;
  private final Resources each;
  private Teardown teardown = new Teardown();
  private @Nullable WeftClient client;

  /** A cluster of two nodes, each with 4 GiB and 4 cpus. */
  public WeftExtension() {
    this(2, Resources.of(4 * Sizes.GIB, 4));
  }

  /**
   * A cluster whose nodes each offer the given resources, which may be more than the machine has.
   */
  public WeftExtension(int nodes, Resources each) {
    this.nodes = nodes;
    this.each = each;
  }

  public WeftClient client() {
    return requireNonNull(client, "register the extension in a static field");
  }

  /** Runs a master in a container, and waits for the end of its app. */
  public Outcome run(Class<? extends MasterVerticle> master, JsonObject config, Path... libraries) {
    return client().submit(master, config, libraries).compose(client()::awaitEnd).await();
  }

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    if (client != null) {
      return; // A nested test class shares the outer class's cluster.
    }
    teardown = Teardown.onExit();
    Path folder = Files.createTempDirectory("weft-test-");
    teardown.add(() -> Disk.deleteTree(folder));
    ClientSettings settings =
        ClientSettings.read(
            LocalCluster.start(
                folder,
                new LocalCluster.Plan(
                    1, nodes, 0, each.memoryBytes(), each.cpus(), false, false, null, false),
                teardown,
                cause ->
                    LoggerFactory.getLogger(WeftExtension.class)
                        .error("the cluster failed", cause)));
    Vertx vertx = Vertx.vertx();
    teardown.addAsync(vertx::close);
    client = WeftClient.connect(vertx, settings.urls().get(0).toString(), settings.token());
    context.getStore(ExtensionContext.Namespace.create(context.getUniqueId())).put(this, true);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    if (context.getStore(ExtensionContext.Namespace.create(context.getUniqueId())).get(this)
        != null) {
      client = null;
      teardown.close();
    }
  }
}
