package io.weft.engine.apps;

import static java.util.Objects.requireNonNull;

import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Input;
import io.weft.api.Launch;
import io.weft.api.Task;
import io.weft.api.TaskFiles;
import io.weft.engine.state.App;
import io.weft.engine.state.BlobAccount;
import io.weft.engine.state.ClusterState;
import io.weft.engine.state.Entry;
import io.weft.protocol.Blob;
import io.weft.protocol.report.SavedFiles;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Finds the outputs and checkpoints that an app's tasks have saved. A rerun inherits those of the
 * app that it repeats.
 */
public final class Outputs {
  private final ClusterState state;

  public Outputs(ClusterState state) {
    this.state = state;
  }

  /** An app's outputs, each in the folder {@code GROUP/INDEX}. */
  public List<SavedFiles> of(App app) {
    return saved(app, ended(app), "", "").toList();
  }

  public boolean has(App app, String sha256) {
    return state.blobs().holds(state.blobs().of(app), BlobAccount.Kind.OUTPUT, sha256)
        || earlier(app).filter(each -> has(each, sha256)).isPresent();
  }

  /**
   * A container's inputs, and the latest checkpoint that an earlier attempt of its task has saved.
   */
  public List<SavedFiles> neededBy(Container container) {
    App app = state.app(container.app());
    Task own = container.task();
    TaskFiles files = state.launchOf(container).map(Launch::taskFiles).orElse(TaskFiles.NONE);
    if (own == null) {
      return List.of();
    }
    Stream<SavedFiles> inputs =
        files.inputs().stream()
            .flatMap(
                input ->
                    saved(
                        app,
                        input.sameIndex()
                            ? savers(app, input.group(), own.index(), own.index())
                            : savers(app, input.group(), 0, Integer.MAX_VALUE),
                        "inputs/",
                        input.path().replace(Input.INDEX, Integer.toString(own.index()))));
    Optional<SavedFiles> checkpoint =
        (files.checkpoint() == null
                ? Stream.<Container>of()
                : savers(app, own.name(), own.index(), own.index()))
            .filter(each -> !requireNonNull(each.exit()).succeeded())
            .flatMap(each -> Stream.ofNullable(requireNonNull(each.exit()).saved()))
            .reduce((older, newer) -> newer)
            .map(sha256 -> new SavedFiles(sha256, "", ""));
    return Stream.concat(inputs, checkpoint.stream()).toList();
  }

  /** By group, the indexes that had succeeded before this app, as a bit set. */
  public Map<String, Blob> inheritedBy(App app) {
    Map<String, Blob> bytes = new TreeMap<>();
    earlier(app)
        .map(this::succeeded)
        .orElse(Map.of())
        .forEach((group, bits) -> bytes.put(group, new Blob(bits.toByteArray())));
    repeatedIn(app).forEach(bytes::remove);
    return bytes;
  }

  /** By group, how many tasks a rerun leaves out. */
  public Map<String, Integer> inheritedCounts(App app) {
    Entry.Origin origin = app.submitted().rerunOf();
    if (origin == null || origin.succeeded() == 0) {
      return Map.of();
    }
    // Release 0.1.0 stored only the sum.
    return origin.byGroup().isEmpty()
        ? counts(succeeded(state.app(origin.app())))
        : origin.byGroup();
  }

  static Map<String, Integer> counts(Map<String, BitSet> indexes) {
    Map<String, Integer> counts = new TreeMap<>();
    indexes.forEach((group, bits) -> counts.put(group, bits.cardinality()));
    return counts;
  }

  /** By group, the indexes that have succeeded. A gang counts only if all of it has succeeded. */
  public Map<String, BitSet> succeeded(App app) {
    Map<String, BitSet> indexes = new TreeMap<>();
    ended(app)
        .filter(each -> requireNonNull(each.exit()).succeeded())
        .map(each -> requireNonNull(each.task()))
        .forEach(
            task -> indexes.computeIfAbsent(task.name(), first -> new BitSet()).set(task.index()));
    app.spec().tasks().stream()
        .filter(group -> group.placement().gang())
        .forEach(
            gang ->
                indexes.computeIfPresent(
                    gang.name(), (name, bits) -> bits.cardinality() == gang.count() ? bits : null));
    return indexes;
  }

  /** How many earlier apps a rerun inherits from. */
  int depth(App app) {
    return earlier(app).map(each -> 1 + depth(each)).orElse(0);
  }

  /**
   * The outputs of ended containers, one for each task. A task and its speculative copy may both
   * succeed, and then the first counts. A gang's outputs must all come from one attempt, which is
   * the last.
   */
  private static Stream<SavedFiles> saved(
      App app, Stream<Container> ended, String prefix, String only) {
    Map<String, SavedFiles> byFolder = new LinkedHashMap<>();
    ended.forEach(
        container -> {
          Task task = requireNonNull(container.task());
          Exit exit = requireNonNull(container.exit());
          if (exit.saved() != null && exit.succeeded()) {
            String folder = prefix + task.name() + "/" + task.index();
            byFolder.merge(
                folder,
                new SavedFiles(exit.saved(), folder, only),
                (older, newer) -> app.containers().isGang(task.name()) ? newer : older);
          }
        });
    return byFolder.values().stream();
  }

  /** The containers of a range of tasks that have saved files, each task's oldest first. */
  private Stream<Container> savers(App app, String group, int firstIndex, int lastIndex) {
    return Stream.concat(
        earlier(app).filter(each -> !repeatedIn(app).contains(group)).stream()
            .flatMap(each -> savers(each, group, firstIndex, lastIndex)),
        app.containers().withSavedFiles(group, firstIndex, lastIndex).stream());
  }

  /**
   * The ended attempts, each task's oldest first. For a gang's member, only the latest attempt
   * counts.
   */
  private Stream<Container> ended(App app) {
    List<Container> others = new ArrayList<>();
    Map<String, Container> members = new LinkedHashMap<>();
    attempts(app)
        .forEach(
            container -> {
              Task task = requireNonNull(container.task());
              if (app.containers().isGang(task.name())) {
                members.put(task.toString(), container);
              } else {
                others.add(container);
              }
            });
    return Stream.concat(others.stream(), members.values().stream())
        .filter(each -> each.exit() != null);
  }

  /** The task containers of an app and of the apps that it inherits from, oldest first. */
  Stream<Container> attempts(App app) {
    Set<String> repeated = Set.copyOf(repeatedIn(app));
    return Stream.concat(
        earlier(app).stream()
            .flatMap(this::attempts)
            .filter(each -> !repeated.contains(requireNonNull(each.task()).name())),
        app.containers().all().stream().filter(each -> each.task() != null));
  }

  private static List<String> repeatedIn(App app) {
    Entry.Origin origin = app.submitted().rerunOf();
    return origin == null ? List.of() : origin.repeated();
  }

  private Optional<App> earlier(App app) {
    return Optional.ofNullable(app.submitted().rerunOf()).map(origin -> state.app(origin.app()));
  }
}
