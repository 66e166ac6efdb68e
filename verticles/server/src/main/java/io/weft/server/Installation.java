package io.weft.server;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import io.weft.api.node.NodeService;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.cluster.host.Plugins;
import io.weft.sdk.internal.ClientSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** Finds the files and plugins of this distribution, and those in the user's {@code WEFT_HOME}. */
public final class Installation {
  private Installation() {}

  /**
   * The folder with {@code bin}, {@code lib} and {@code plugins}, as the launcher script names it.
   */
  static Path root() {
    return Path.of(requireNonNull(System.getProperty("weft.root"), "start Weft through bin/weft"));
  }

  public static Path demo() {
    return root().resolve("examples/demo");
  }

  static Path launcher() {
    return root().resolve("bin/weft");
  }

  public static Path home() {
    return ClientSettings.home();
  }

  /** Where {@code weft dev} keeps its cluster. */
  public static Path devFolder() {
    return home().resolve("dev");
  }

  /** An environment variable, unless it is unset or blank. */
  static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
  }

  /**
   * The scheduler plugins of this distribution, and then the user's. A user's test has no
   * distribution, and gets the plugins on its class path.
   */
  public static List<SchedulerPlugin> plugins() throws IOException {
    if (System.getProperty("weft.root") == null) {
      return ServiceLoader.load(SchedulerPlugin.class).stream()
          .map(ServiceLoader.Provider::get)
          .toList();
    }
    return Plugins.schedulers(pluginFolders());
  }

  static List<NodeService> nodeServices() throws IOException {
    return System.getProperty("weft.root") == null
        ? ServiceLoader.load(NodeService.class).stream().map(ServiceLoader.Provider::get).toList()
        : Plugins.nodeServices(pluginFolders());
  }

  /** The folder of the YARN add-on. */
  static Path yarn() {
    Path folder =
        variable("WEFT_YARN")
            .map(Path::of)
            .orElseGet(() -> root().resolve("yarn"))
            .toAbsolutePath();
    if (!Files.isDirectory(folder)) {
      throw Refusal.invalid(
          "the YARN add-on is not in "
              + folder
              + "; unpack it there, or name its folder in WEFT_YARN");
    }
    return folder;
  }

  private static List<Path> pluginFolders() {
    return List.of(root().resolve("plugins"), home().resolve("plugins"));
  }
}
