package io.weft.container;

import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Loads classes from a user's jars ahead of Weft's, so that the user's code keeps its own Jackson
 * even if that is too old for Vert.x. Only the packages that both sides must share come from Weft
 * first.
 */
final class UserClassLoader extends URLClassLoader {
  /**
   * The packages that always come from Weft. Jackson's annotations are among them, so that {@code
   * JsonObject.mapFrom} sees the annotations on the user's classes.
   */
  private static final List<String> SHARED =
      List.of(
          "io.vertx.core.",
          "io.netty.",
          "com.fasterxml.jackson.annotation.",
          "io.weft.api.",
          "io.weft.sdk.",
          "io.weft.protocol.");

  static {
    registerAsParallelCapable();
  }

  UserClassLoader(List<Path> jars) throws MalformedURLException {
    super("verticle", urls(jars), UserClassLoader.class.getClassLoader());
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      return isUsers(name) ? findClass(name) : super.loadClass(name, resolve);
    }
  }

  @Override
  public @Nullable URL getResource(String name) {
    URL own = findResource(name);
    return own != null ? own : super.getResource(name);
  }

  /** A jar may hold copies of the JDK's XML classes, which must not hide the JDK's. */
  private boolean isUsers(String name) {
    String file = name.replace('.', '/') + ".class";
    return !name.startsWith("java.")
        && SHARED.stream().noneMatch(name::startsWith)
        && findResource(file) != null
        && ((!name.startsWith("javax.") && !name.startsWith("org."))
            || getPlatformClassLoader().getResource(file) == null);
  }

  private static URL[] urls(List<Path> jars) throws MalformedURLException {
    List<URL> urls = new ArrayList<>();
    for (Path jar : jars) {
      urls.add(jar.toUri().toURL());
    }
    return urls.toArray(URL[]::new);
  }
}
