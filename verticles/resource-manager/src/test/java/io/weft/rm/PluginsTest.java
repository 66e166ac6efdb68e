package io.weft.rm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.cluster.host.Plugins;
import io.weft.engine.Engine;
import io.weft.engine.apps.SchedulerPlugins;
import io.weft.protocol.QueueConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginsTest {
  @TempDir Path folder;

  @Test
  void eachJarHasItsOwnLoaderThatSeesOnlyTheJdkAndTheApi() throws Exception {
    writePlugin("one");
    writePlugin("two");
    Class<?> one = Plugins.schedulers(List.of(folder)).get(0).getClass();
    Class<?> two = Plugins.schedulers(List.of(folder)).get(1).getClass();

    assertThat(one.getName()).isEqualTo(two.getName());
    assertThat(one).isNotEqualTo(two);
    assertThat(one.getClassLoader().loadClass(Rank.class.getName())).isEqualTo(Rank.class);
    for (Class<?> hidden : List.of(Engine.class, Vertx.class)) {
      assertThatThrownBy(() -> one.getClassLoader().loadClass(hidden.getName()))
          .isInstanceOf(ClassNotFoundException.class);
    }
  }

  @Test
  void aBrokenJarIsPassedOverAndAnUnknownNameListsTheKnown() throws IOException {
    writeJar("broken", new byte[] {1, 2, 3});
    writePlugin("one");
    List<SchedulerPlugin> plugins = Plugins.schedulers(List.of(folder, folder.resolve("absent")));

    assertThatThrownBy(() -> new SchedulerPlugins(plugins, QueueConfig.empty("rm.yaml", 3, "fair")))
        .hasMessageContainingAll("rm.yaml, line 3", "no plugin is named 'fair'; there are [one]");
  }

  private void writePlugin(String name) throws IOException {
    Path source =
        Files.writeString(
            folder.resolve("Plugin.java"),
            """
        import io.weft.api.scheduler.*;
        public class Plugin implements SchedulerPlugin, SchedulingPolicy {
          public String name() { return "%s"; }
          public SchedulingPolicy createPolicy(QueueFile file) { return this; }
          public String place(Submission submission) { return name(); }
          public Rank rank(AppInfo app) { return Rank.of(); }
        }
        """
                .formatted(name));
    assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()))
        .isZero();
    writeJar(name, Files.readAllBytes(folder.resolve("Plugin.class")));
  }

  private void writeJar(String name, byte[] pluginClass) throws IOException {
    try (JarOutputStream jar =
        new JarOutputStream(Files.newOutputStream(folder.resolve(name + ".jar")))) {
      jar.putNextEntry(new JarEntry("Plugin.class"));
      jar.write(pluginClass);
      jar.putNextEntry(new JarEntry("META-INF/services/" + SchedulerPlugin.class.getName()));
      jar.write("Plugin\n".getBytes(UTF_8));
    }
  }
}
