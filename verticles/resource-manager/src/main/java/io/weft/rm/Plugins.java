package io.weft.rm;

import static java.util.Objects.requireNonNull;

import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.cluster.Disk;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds scheduler plugins. Each jar gets a class loader of its own, so its libraries clash with
 * nobody's.
 */
public final class Plugins {
  private static final Logger LOG = LoggerFactory.getLogger(Plugins.class);

  private Plugins() {}

  /** Those in the folders' jars, in the order of the folders. This blocks. */
  public static List<SchedulerPlugin> load(List<Path> folders) throws IOException {
    List<SchedulerPlugin> plugins = new ArrayList<>();
    for (Path folder : folders) {
      for (Path jar : Disk.list(folder)) {
        if (jar.toString().toLowerCase(Locale.ROOT).endsWith(".jar")) {
          plugins.addAll(load(jar));
        }
      }
    }
    return plugins;
  }

  private static List<SchedulerPlugin> load(Path jar) throws IOException {
    URLClassLoader loader =
        new URLClassLoader(jar.toString(), new URL[] {jar.toUri().toURL()}, new ApiOnly());
    List<SchedulerPlugin> plugins = new ArrayList<>();
    try {
      for (SchedulerPlugin plugin : ServiceLoader.load(SchedulerPlugin.class, loader)) {
        // One that cannot even say what it is must not get in the way of the others.
        requireNonNull(plugin.name());
        requireNonNull(plugin.rootElement());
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

  /** Shows a plugin the JDK and the public API, and nothing else of Weft or its libraries. */
  private static final class ApiOnly extends ClassLoader {
    ApiOnly() {
      super(ClassLoader.getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (name.startsWith("io.weft.api.")) {
        return SchedulerPlugin.class.getClassLoader().loadClass(name);
      }
      throw new ClassNotFoundException(name);
    }
  }
}
