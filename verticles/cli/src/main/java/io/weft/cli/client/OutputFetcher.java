package io.weft.cli.client;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.api.TaskSpec;
import io.weft.cli.terminal.Terminal;
import io.weft.cluster.host.Disk;
import io.weft.protocol.report.SavedFiles;
import io.weft.sdk.internal.OutputFolder;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Downloads an app's outputs, and keeps them apart from any other results. */
public record OutputFetcher(Connection cluster, Terminal terminal) {
  private static final String DEFAULT_FOLDER = "outputs";

  /** Refuses, before a job runs, a folder that could not take its outputs at the end. */
  public static void checkFolder(AppSpec spec, @Nullable Path folder) throws IOException {
    if (folder == null) {
      return;
    }
    Path existing = folder.toAbsolutePath();
    while (!Files.exists(existing) && existing.getParent() != null) {
      existing = existing.getParent();
    }
    if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
      throw Refusal.invalid(
          "cannot fetch into " + folder + ": " + existing + " is no folder that you may write to");
    }
    for (TaskSpec group : spec.tasks()) {
      if (leavesOutputs(group) && !new OutputFolder(folder).tasksIn(group.name()).isEmpty()) {
        throw Refusal.invalid(
            folder.resolve(group.name())
                + " holds earlier results; remove it, or give --fetch another folder");
      }
    }
  }

  /**
   * Fetches the outputs of some groups, or of all if the list is empty. The default folder is named
   * after the app's id. Returns the folder.
   */
  public Path into(@Nullable Path folder, String app, List<String> groups) throws IOException {
    List<SavedFiles> all = cluster.call(api -> api.outputs(app));
    List<String> known = all.stream().map(OutputFolder::groupOf).distinct().toList();
    for (String group : groups) {
      if (!known.contains(group)) {
        throw Refusal.notFound(
            "no task named '"
                + group
                + "' has left outputs"
                + (known.isEmpty() ? "" : "; these have: " + String.join(", ", known)));
      }
    }
    if (all.isEmpty()) {
      throw Refusal.notFound(
          "no task of "
              + app
              + " has left outputs; a task names them under 'outputs', and they are kept once it succeeds");
    }
    Path target = folder == null ? requireOnly(known, Path.of(app)) : folder;
    write(
        app,
        all.stream()
            .filter(each -> groups.isEmpty() || groups.contains(OutputFolder.groupOf(each)))
            .toList(),
        target);
    return target;
  }

  /**
   * Fetches a job's outputs once it has ended. If no folder is given, only an embedded cluster's
   * outputs are fetched, because they would be deleted with the cluster.
   */
  public void afterJob(AppSpec spec, AppId app, @Nullable Path folder) throws IOException {
    boolean mayHaveAny =
        spec.master() != null || spec.tasks().stream().anyMatch(OutputFetcher::leavesOutputs);
    if (folder == null && !(cluster.isEmbedded() && mayHaveAny)) {
      return;
    }
    List<SavedFiles> all = cluster.call(api -> api.outputs(app.toString()));
    if (all.isEmpty()) {
      return;
    }
    Path target = folder == null ? createUnused(Path.of("")) : folder;
    try {
      write(app.toString(), all, target);
    } catch (Refusal refusal) {
      if (refusal.kind() != Refusal.Kind.CONFLICT) {
        throw refusal;
      }
      // A master's groups are not known before it runs, and this may be the only chance to fetch.
      Path apart = createUnused(target);
      write(app.toString(), all, apart);
      throw Refusal.failed(target + " holds other results, so these are in " + apart);
    }
    terminal.notice("the outputs are in " + target);
  }

  private void write(String app, List<SavedFiles> outputs, Path folder) throws IOException {
    OutputFolder target = new OutputFolder(folder);
    List<SavedFiles> plan = target.plan(outputs);
    try {
      for (int index = 0; index < plan.size(); index++) {
        SavedFiles next = plan.get(index);
        String step =
            "fetching "
                + next.folder()
                + (plan.size() == 1 ? "" : " (" + (index + 1) + " of " + plan.size() + ")");
        terminal.progress(step);
        cluster.call(
            api ->
                api.fetch(
                    app, next, target, (fetched, due) -> terminal.progress(step, fetched, due)));
      }
    } finally {
      terminal.clearProgress();
    }
  }

  /**
   * Refuses a folder that holds the results of other groups. Another cluster, or an earlier cluster
   * on this host, may have had an app with the same id.
   */
  private static Path requireOnly(List<String> groups, Path folder) throws IOException {
    for (Path entry : Disk.list(folder)) {
      String name = String.valueOf(entry.getFileName());
      if (!groups.contains(name) && !new OutputFolder(folder).tasksIn(name).isEmpty()) {
        throw new Refusal(
            Refusal.Kind.CONFLICT,
            entry + " holds another app's results; remove it, or name a folder with --to");
      }
    }
    return folder;
  }

  /** Creates the first of {@code outputs}, {@code outputs-2} and so on that does not exist yet. */
  private static Path createUnused(Path parent) throws IOException {
    for (int number = 1; ; number++) {
      try {
        return Files.createDirectory(
            parent.resolve(number == 1 ? DEFAULT_FOLDER : DEFAULT_FOLDER + "-" + number));
      } catch (FileAlreadyExistsException taken) {
        // The folder belongs to an earlier or a concurrent run, so try the next name.
      }
    }
  }

  private static boolean leavesOutputs(TaskSpec group) {
    return !group.launch().taskFiles().outputs().isEmpty();
  }
}
