package io.weft.rm.service;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerState;
import io.weft.api.FileRef;
import io.weft.api.Refusal;
import io.weft.api.Task;
import io.weft.engine.query.ContainerLocation;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.TaskNames;
import io.weft.protocol.document.ItemFile;
import io.weft.rm.blobs.BlobStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * The running containers of an app that a user's name for one may mean.
 *
 * @param count how many there are
 * @param first the first few, to list if there are several
 * @param only where to reach the container, if there is just one
 */
record ExecTargets(AppId app, int count, List<Target> first, @Nullable ContainerLocation only) {

  private static final int MAX_LISTED = 10;
  private static final int MAX_ITEM_LENGTH = 60;

  /**
   * One running container.
   *
   * @param items the upload that holds its task's item, or null
   */
  record Target(Container container, @Nullable FileRef items) {}

  /** Refuses a name that means no running container. A null name means any. */
  static ExecTargets find(ClusterState state, App app, @Nullable String name) {
    if (app.isProxy()) {
      throw conflict("the proxies are Weft's own, and take no commands; see 'weft logs'");
    }
    List<Container> named =
        app.containers().live().stream()
            .filter(each -> name == null || isCalled(each, name))
            .toList();
    List<Container> running =
        named.stream()
            .filter(each -> each.state() == ContainerState.RUNNING && !isBuiltIn(state, each))
            .toList();
    if (running.isEmpty()) {
      throw whyNone(state, app, name, named);
    }
    return new ExecTargets(
        app.id(),
        running.size(),
        running.stream().limit(MAX_LISTED).map(each -> targetOf(state, each)).toList(),
        running.size() == 1 ? InstanceService.locate(state, running.get(0)) : null);
  }

  /** The refusal that asks the user to choose. It reads the tasks' items, so this blocks. */
  Refusal ambiguity(BlobStore blobs) {
    Map<String, List<String>> itemsByHash = new HashMap<>();
    StringJoiner list = new StringJoiner(", ");
    for (Target target : first) {
      Task task = target.container().task();
      FileRef file = target.items();
      List<String> items =
          file == null
              ? List.of()
              : itemsByHash.computeIfAbsent(file.sha256(), hash -> itemsIn(blobs.path(hash)));
      String item =
          task == null || task.index() >= items.size() ? "" : ": " + items.get(task.index());
      list.add(
          "%s (%s%s)"
              .formatted(target.container().id(), task == null ? TaskNames.MASTER : task, item));
    }
    return Refusal.invalid(
        "%s has %s running containers, so name one by its id or its task: %s%s"
            .formatted(
                app, count, list, count > first.size() ? ", and more in 'weft status'" : ""));
  }

  private static List<String> itemsIn(Path file) {
    try {
      return ItemFile.read("the items", file).stream()
          .map(item -> StringUtils.abbreviate(item, MAX_ITEM_LENGTH))
          .toList();
    } catch (IOException | Refusal unreadable) {
      return List.of(); // The list helps without the items too.
    }
  }

  private static boolean isCalled(Container container, String name) {
    return name.equals(container.id().toString()) || TaskNames.means(name, container.task());
  }

  private static boolean isBuiltIn(ClusterState state, Container container) {
    return container.task() == null && state.launchOf(container).isEmpty();
  }

  private static Target targetOf(ClusterState state, Container container) {
    return new Target(
        container, state.launchOf(container).map(launch -> launch.taskFiles().each()).orElse(null));
  }

  private static Refusal whyNone(
      ClusterState state, App app, @Nullable String name, List<Container> named) {
    if (app.hasEnded()) {
      return conflict(app.id() + " has ended; 'weft logs' has its output");
    }
    if (named.stream().anyMatch(each -> !isBuiltIn(state, each))) {
      return Refusal.unavailable("the container of " + app.id() + " is still starting");
    }
    if (name == null) {
      return conflict(app.id() + " has no running container; see 'weft why'");
    }
    return named.isEmpty()
        ? Refusal.notFound(app.id() + " has no running container '" + name + "'; see 'weft status'")
        : conflict(
            "the master of " + app.id() + " is built into its node, and has no process to enter");
  }

  private static Refusal conflict(String message) {
    return new Refusal(Refusal.Kind.CONFLICT, message);
  }
}
