package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import com.fasterxml.jackson.databind.util.StdConverter;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Exit;
import io.weft.api.Task;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a snapshot stores a run of similar containers: the first in full, and a short row for each of
 * the others. That takes a seventh of the bytes, and the containers share their common parts again
 * when they are read.
 */
record PackedContainers(Container first, List<Row> rest) {
  /** {@code number} and {@code grantedAtMillis} are relative to the first container's. */
  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  @JsonPropertyOrder({"number", "index", "node", "pid", "grantedAtMillis", "endedAtMillis", "exit"})
  record Row(
      long number,
      int index,
      String node,
      @Nullable Long pid,
      long grantedAtMillis,
      @Nullable Long endedAtMillis,
      @Nullable Exit exit) {}

  static final class Packer extends StdConverter<List<Container>, List<PackedContainers>> {
    @Override
    public List<PackedContainers> convert(List<Container> containers) {
      List<PackedContainers> all = new ArrayList<>();
      PackedContainers last = null;
      for (Container container : containers) {
        if (last == null || !last.add(container)) {
          last = new PackedContainers(container, new ArrayList<>());
          all.add(last);
        }
      }
      return all;
    }
  }

  static final class Unpacker extends StdConverter<List<PackedContainers>, List<Container>> {
    @Override
    public List<Container> convert(List<PackedContainers> all) {
      List<Container> containers = new ArrayList<>();
      for (PackedContainers run : all) {
        containers.add(run.first());
        run.rest().forEach(row -> containers.add(run.containerIn(row)));
      }
      return containers;
    }
  }

  /** Adds a row if the container can be rebuilt exactly from it. Returns whether it did. */
  private boolean add(Container container) {
    Task task = container.task();
    Task firstTask = first.task();
    if (task == null || firstTask == null || task.count() != firstTask.count()) {
      return false;
    }
    Row row =
        new Row(
            container.id().number() - first.id().number(),
            task.index(),
            container.node(),
            container.pid(),
            container.grantedAtMillis() - first.grantedAtMillis(),
            container.endedAtMillis(),
            container.exit());
    return containerIn(row, row.node()).equals(container) && rest.add(row);
  }

  private Container containerIn(Row row) {
    return containerIn(row, row.node().intern());
  }

  private Container containerIn(Row row, String node) {
    Task like = requireNonNull(first.task());
    return new Container(
        new ContainerId(first.id().epoch(), first.id().number() + row.number()),
        first.app(),
        node,
        first.resources(),
        first.ask(),
        new Task(like.name(), row.index(), like.count(), like.attempt(), like.version()),
        row.pid(),
        first.endpoint(),
        first.becameReady(),
        first.stopCause(),
        first.grantedAtMillis() + row.grantedAtMillis(),
        row.endedAtMillis(),
        row.exit(),
        first.becameHealthy());
  }
}
