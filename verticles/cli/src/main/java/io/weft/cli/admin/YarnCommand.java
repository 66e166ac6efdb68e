package io.weft.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.weft.api.Refusal;
import io.weft.cli.client.Connection;
import io.weft.cli.options.Subcommand;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.SettingTypes;
import io.weft.protocol.Blob;
import io.weft.server.Installation;
import io.weft.server.Teardown;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "yarn",
    description = "Use the cluster with Hadoop's clients.",
    subcommands = YarnCommand.Env.class)
public final class YarnCommand {
  @Command(
      name = "env",
      description =
          "Write a Hadoop configuration folder with your credentials, and print the variables for it: eval \"$(weft yarn env)\"")
  static final class Env implements Subcommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "FOLDER",
        description = "Default: hadoop in WEFT_HOME. Other files in it are left alone.")
    @Nullable Path folder;

    @Override
    public int run(Terminal terminal, Teardown teardown) throws IOException {
      Connection cluster = Connection.open(terminal);
      Map<String, Blob> files = cluster.call(api -> api.operator().yarnFiles()).files();
      Path target =
          Disk.createPrivateFolder(
              requireNonNullElse(folder, Installation.home().resolve("hadoop"))
                  .toAbsolutePath()
                  .normalize());
      for (String name : files.keySet()) {
        Path file = target.resolve(SettingTypes.name(name));
        if (name.endsWith(".xml")
            && Files.exists(file)
            && !new String(Files.readAllBytes(file), UTF_8).contains("weft yarn env")) {
          throw new Refusal(
              Refusal.Kind.CONFLICT,
              file + " is not Weft's, and is left alone; give another folder");
        }
      }
      for (Map.Entry<String, Blob> file : files.entrySet()) {
        Disk.replace(target.resolve(file.getKey()), file.getValue().bytes());
      }
      // Spark ships its configuration folder to its containers, except for subfolders.
      Files.move(
          target.resolve("credentials"),
          Disk.createPrivateFolder(target.resolve("private")).resolve("credentials"),
          StandardCopyOption.ATOMIC_MOVE);
      terminal.result(
          export("HADOOP_CONF_DIR", target)
              + export("HADOOP_TOKEN_FILE_LOCATION", target.resolve("private/credentials"))
              + export("HADOOP_USER_NAME", cluster.api().user()).strip());
      return 0;
    }

    private static String export(String name, Object value) {
      return "export " + name + "='" + value.toString().replace("'", "'\\''") + "'\n";
    }
  }
}
