package io.weft.cli.client;

import static java.util.Objects.requireNonNullElse;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Refusal;
import io.weft.cli.terminal.Terminal;
import io.weft.protocol.report.SavedFiles;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Brings an app's outputs to this machine. */
public record Fetch(Connection cluster, Terminal terminal) {
  /** With no groups, it takes all. Returns how many tasks' outputs it wrote. */
  public int into(Path folder, String app, List<String> groups) {
    List<SavedFiles> all = cluster.call(api -> api.outputs(app));
    List<String> known = all.stream().map(Fetch::group).distinct().toList();
    groups.stream()
        .filter(group -> !known.contains(group))
        .findFirst()
        .ifPresent(
            group -> {
              throw Refusal.notFound(
                  "no task named '"
                      + group
                      + "' has left outputs"
                      + (known.isEmpty() ? "" : "; these have: " + String.join(", ", known)));
            });
    List<SavedFiles> wanted =
        all.stream().filter(each -> groups.isEmpty() || groups.contains(group(each))).toList();
    for (int index = 0; index < wanted.size(); index++) {
      SavedFiles next = wanted.get(index);
      terminal.progress("fetching " + (index + 1) + " of " + wanted.size());
      cluster.call(api -> api.fetch(app, next, folder));
    }
    terminal.clearProgress();
    return wanted.size();
  }

  /**
   * With no folder, it fetches only from an embedded cluster, which would take the outputs with it.
   */
  public void afterJob(AppSpec spec, AppId app, @Nullable Path folder) {
    Path target = requireNonNullElse(folder, Path.of("outputs"));
    boolean mayHaveAny =
        spec.master() != null
            || spec.tasks().stream()
                .anyMatch(task -> !task.launch().taskFiles().outputs().isEmpty());
    if ((folder != null || (cluster.isEmbedded() && mayHaveAny))
        && into(target, app.toString(), List.of()) > 0) {
      terminal.notice("the outputs are in " + target);
    }
  }

  private static String group(SavedFiles saved) {
    return saved.folder().substring(0, saved.folder().lastIndexOf('/'));
  }
}
