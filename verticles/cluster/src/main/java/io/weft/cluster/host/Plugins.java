package io.weft.cluster.host;

import io.weft.api.node.NodeService;
import io.weft.api.scheduler.SchedulerPlugin;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads plugins from jars. Each jar gets a class loader of its own, so that its libraries cannot
 * clash with Weft's or another plugin's.
 */
public final class Plugins {
  private static final Logger LOG = LoggerFactory.getLogger(Plugins.class);

  private static final List<String> PLUGINS_SEE = List.of("io.weft.api.", "org.slf4j.");

  /** An add-on is built with Weft, and guards its ports as the daemons do. */
  private static final List<String> ADD_ONS_SEE =
      List.of("io.weft.api.", "org.slf4j.", "io.weft.protocol.handshake.");

  private Plugins() {}

  /**
   * Loads the plugins in the folders' jars, in the order of the folders. This blocks.
   *
   * @param identity asks a plugin for its names. A plugin that throws even here is skipped, so that
   *     it cannot break the others.
   */
  private static <T> List<T> load(
      Class<T> kind, List<Path> folders, Function<T, List<Object>> identity) throws IOException {
    List<T> plugins = new ArrayList<>();
    for (Path folder : folders) {
      for (Path jar : Disk.list(folder)) {
        if (jar.toString().toLowerCase(Locale.ROOT).endsWith(".jar")) {
          plugins.addAll(load(kind, jar, PLUGINS_SEE, identity));
        }
      }
    }
    return plugins;
  }

  public static List<SchedulerPlugin> schedulers(List<Path> folders) throws IOException {
    return load(
        SchedulerPlugin.class, folders, plugin -> List.of(plugin.name(), plugin.rootElement()));
  }

  public static List<NodeService> nodeServices(List<Path> folders) throws IOException {
    return load(
        NodeService.class, folders, service -> List.of(service.name(), service.hearsOfAll()));
  }

  /** Loads the node services of an add-on, whose jars share one class loader. */
  public static List<NodeService> nodeServicesOf(Path addOn) throws IOException {
    return load(NodeService.class, addOn, ADD_ONS_SEE, service -> List.of(service.name()));
  }

  /** Creates a class loader for one jar, or for all the jars in a folder. */
  public static URLClassLoader loaderOf(Path jars, ClassLoader parent) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (Path jar : Files.isDirectory(jars) ? Disk.list(jars) : List.of(jars)) {
      urls.add(jar.toUri().toURL());
    }
    return new URLClassLoader(jars.toString(), urls.toArray(URL[]::new), parent);
  }

  private static <T> List<T> load(
      Class<T> kind, Path jar, List<String> packages, Function<T, List<Object>> identity)
      throws IOException {
    URLClassLoader loader = loaderOf(jar, new ApiOnly(packages));
    List<T> plugins = new ArrayList<>();
    try {
      for (T plugin : ServiceLoader.load(kind, loader)) {
        LOG.debug("{} holds {}", jar, identity.apply(plugin));
        plugins.add(plugin);
      }
    } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
      LOG.warn("the plugin {} cannot be loaded: {}", jar, e.toString());
    }
    if (plugins.isEmpty()) {
      loader.close();
    }
    return plugins;
  }

  /** Shows a plugin the JDK and the given packages, and nothing else of Weft or its libraries. */
  private static final class ApiOnly extends ClassLoader {
    private final List<String> packages;

    ApiOnly(List<String> packages) {
      super(ClassLoader.getPlatformClassLoader());
      this.packages = packages;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (packages.stream().anyMatch(name::startsWith)) {
        return SchedulerPlugin.class.getClassLoader().loadClass(name);
      }
      throw new ClassNotFoundException(name);
    }
  }
}
