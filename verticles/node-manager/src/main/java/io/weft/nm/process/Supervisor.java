package io.weft.nm.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.weft.api.ContainerId;
import io.weft.cluster.Disk;
import io.weft.protocol.LogStream;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Starts {@code supervisor.sh}, and recognises one that an earlier NodeManager started. */
final class Supervisor {
  /** A session of its own keeps a terminal's signals away. macOS has no such command. */
  private static final Optional<Path> SETSID =
      Stream.of("/usr/bin/setsid", "/bin/setsid")
          .map(Path::of)
          .filter(Files::isExecutable)
          .findFirst();

  private Supervisor() {}

  /** Replaces the script atomically, since running shells go on reading the old file. */
  static void install(NodeFolder folder) throws IOException {
    try (InputStream script =
        requireNonNull(Supervisor.class.getResourceAsStream("supervisor.sh"))) {
      Disk.replace(folder.supervisorScript(), script.readAllBytes());
    }
  }

  /** Returns once the process has entered its cgroups or has failed to. */
  static Process spawn(
      NodeFolder folder,
      ContainerId id,
      List<Path> attachFiles,
      List<String> command,
      Map<String, String> env)
      throws IOException {
    List<String> line = new ArrayList<>();
    SETSID.ifPresent(setsid -> line.add(setsid.toString()));
    line.add("/bin/sh");
    Stream.of(
            folder.supervisorScript(),
            folder.status(id),
            folder.log(id, LogStream.STDOUT),
            folder.log(id, LogStream.STDERR))
        .forEach(path -> line.add(path.toString()));
    attachFiles.forEach(path -> line.add(path.toString()));
    line.add("--");
    line.addAll(command);

    ProcessBuilder builder =
        new ProcessBuilder(line).directory(folder.workDir(id).toFile()).redirectErrorStream(true);
    Map<String, String> carried = builder.environment();
    carried.clear();
    env.forEach((name, value) -> carried.put("_weft_env_" + carried.size(), name + "=" + value));
    Process supervisor = builder.redirectInput(new File("/dev/null")).start();
    try (BufferedReader ready = supervisor.inputReader(UTF_8)) {
      ready.readLine();
    }
    return supervisor;
  }

  /**
   * Pids are reused, and a zombie counts as alive, so the command line has to name the container.
   */
  static boolean isRunning(ProcessHandle process, NodeFolder folder, ContainerId id) {
    return process
        .info()
        .commandLine()
        .filter(line -> line.contains(folder.status(id).toString()))
        .isPresent();
  }
}
