package io.weft.rm;

import io.weft.api.Refusal;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.cluster.Disk;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds scheduler plugins. Each jar gets a class loader of its own, so its libraries clash with
 * nobody's.
 */
public final class Plugins {
  private static final Logger LOG = LoggerFactory.getLogger(Plugins.class);

  private Plugins() {}

  /** Returns the policy of the first plugin with this name in the folders' jars. This blocks. */
  public static SchedulingPolicy load(String name, List<Path> folders) throws IOException {
    Set<String> others = new TreeSet<>();
    for (Path folder : folders) {
      for (Path jar : Disk.list(folder)) {
        if (!jar.toString().toLowerCase(Locale.ROOT).endsWith(".jar")) {
          continue;
        }
        URLClassLoader loader =
            new URLClassLoader(jar.toString(), new URL[] {jar.toUri().toURL()}, new ApiOnly());
        try {
          for (SchedulerPlugin plugin : ServiceLoader.load(SchedulerPlugin.class, loader)) {
            if (plugin.name().equalsIgnoreCase(name)) {
              return plugin.createPolicy();
            }
            others.add(plugin.name());
          }
        } catch (ServiceConfigurationError | LinkageError | RuntimeException e) {
          LOG.warn("the plugin {} cannot be loaded: {}", jar, e.toString());
        }
        loader.close();
      }
    }
    throw Refusal.invalid(
        "no scheduler plugin is named '" + name + "'; the jars in " + folders + " offer " + others);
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
