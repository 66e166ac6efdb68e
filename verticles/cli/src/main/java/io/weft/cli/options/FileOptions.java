package io.weft.cli.options;

import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.cli.client.LocalFiles;
import io.weft.protocol.document.FileFormat;
import io.weft.protocol.document.VariableFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that give containers their files and variables. */
public final class FileOptions {
  @Option(
      names = "--file",
      paramLabel = "PATH",
      description =
          "A file or folder for each working directory, or a URL from which each node reads a file.")
  List<String> files = new ArrayList<>();

  @Option(
      names = "--archive",
      paramLabel = "PATH",
      description = "The same for a zip, jar, tar or tar.gz, which becomes a folder.")
  List<String> archives = new ArrayList<>();

  @Option(names = "--env", paramLabel = "NAME=VALUE", description = "A variable.")
  public Map<String, String> env = new TreeMap<>();

  @Option(
      names = "--secret",
      paramLabel = "NAME[=VALUE]",
      description = "A variable that reports hide. Without a value, it has that of your own.")
  List<String> secrets = new ArrayList<>();

  @Option(
      names = "--stored-secret",
      paramLabel = "NAME=SECRET",
      description = "A variable that gets the value of a secret from 'weft secret set'.")
  public Map<String, String> storedSecrets = new TreeMap<>();

  public List<FileRef> files(LocalFiles local) {
    return Stream.concat(
            files.stream().map(file -> FileFormat.of(file, local::describe)),
            archives.stream()
                .map(archive -> FileFormat.unpacked(FileFormat.of(archive, local::describe))))
        .toList();
  }

  public Map<String, String> secrets() {
    Map<String, String> values = new TreeMap<>();
    for (String secret : secrets) {
      String[] parts = secret.split("=", 2);
      String value = parts.length == 2 ? parts[1] : System.getenv(secret);
      if (value == null) {
        throw Refusal.invalid(
            "--secret " + secret + ": you have no such variable; export it first");
      }
      // The JVM has already replaced any byte that is not UTF-8.
      if (value.indexOf('\uFFFD') >= 0) {
        throw Refusal.invalid("--secret " + parts[0] + ": its value is not UTF-8 text");
      }
      if (parts.length == 2 && VariableFormat.looksLikeReference(value)) {
        throw Refusal.invalid(
            "--secret %s: its value names a variable that your shell has not filled in; export %1$s, and write only --secret %1$s"
                .formatted(parts[0]));
      }
      values.put(parts[0], value);
    }
    return values;
  }
}
