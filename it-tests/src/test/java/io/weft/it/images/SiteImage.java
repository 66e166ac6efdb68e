package io.weft.it.images;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.JavaContainerBuilder;
import com.google.cloud.tools.jib.api.RegistryImage;
import io.weft.it.support.Jars;
import io.weft.it.support.Registry;
import io.weft.it.support.Weft;
import java.nio.file.Path;
import java.util.List;

/** Has Jib build the image of {@link Site}, on a base from the test's own registry. */
record SiteImage(Weft weft, Registry registry) {
  /** The image with a JRE that must have been pushed before. */
  static final String BASE = "java:latest";

  private static final String OVER_HTTP = "sendCredentialsOverHttp";

  void push(String version, String name) throws Exception {
    Path cache = weft.path("registry/jib");
    System.setProperty(OVER_HTTP, "true");
    try {
      JavaContainerBuilder.from(inRegistry(BASE))
          .addDependencies(Jars.libraries("(vertx-core|netty|jackson-core)-.*"))
          .addClasses(
              Weft.PROJECT.resolve("it-tests/target/test-classes"),
              file -> file.toString().contains("/images/Site.class"))
          .setMainClass(Site.class.getName())
          .addJvmFlag("-XX:TieredStopAtLevel=1")
          .toContainerBuilder()
          .addLayer(List.of(weft.write("registry/version", version)), "/app")
          .containerize(
              Containerizer.to(inRegistry(name))
                  .setAllowInsecureRegistries(true)
                  .setBaseImageLayersCache(cache)
                  .setApplicationLayersCache(cache));
    } finally {
      System.clearProperty(OVER_HTTP);
    }
  }

  private RegistryImage inRegistry(String name) throws Exception {
    return RegistryImage.named(registry.reference(name))
        .addCredential(Registry.USER, registry.password());
  }
}
