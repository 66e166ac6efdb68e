package io.weft.engine.state;

import io.weft.api.Container;
import io.weft.api.ContainerId;
import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Containers in the order of their ids. Ids only rise, so sorted arrays do the work of a tree, with
 * a fraction of its memory and cache misses.
 */
final class ContainerList extends AbstractList<Container> implements RandomAccess {
  private Container[] containers = new Container[2];
  private long[] numbers = new long[2];
  private int size;

  /** The last of {@link #numbers}, which saves each grant a read of the array. */
  private long newest = Long.MIN_VALUE;

  @Override
  public Container get(int index) {
    return containers[Objects.checkIndex(index, size)];
  }

  @Override
  public int size() {
    return size;
  }

  /** Copies in bulk, where the inherited method would iterate. */
  @Override
  public Object[] toArray() {
    return Arrays.copyOf(containers, size, Object[].class);
  }

  /** Returns -1 if the container is not in the list. */
  int positionOf(ContainerId id) {
    int position = firstFrom(id);
    return position < size() && get(position).id().equals(id) ? position : -1;
  }

  /** The position of the first container whose number is at least this id's. */
  int firstFrom(ContainerId id) {
    if (id.number() >= newest) {
      return id.number() == newest ? size - 1 : size;
    }
    int found = Arrays.binarySearch(numbers, 0, size, id.number());
    return found < 0 ? -found - 1 : found;
  }

  /** Appends a new container, or replaces the container with the same id. Returns its position. */
  int put(Container container) {
    int position = firstFrom(container.id());
    if (position == size()) {
      if (size == numbers.length) {
        numbers = Arrays.copyOf(numbers, size + size / 2);
        containers = Arrays.copyOf(containers, numbers.length);
      }
      newest = container.id().number();
      numbers[size++] = newest;
    } else if (numbers[position] != container.id().number()) {
      throw new IllegalStateException(container.id() + " is out of order");
    }
    containers[position] = container;
    return position;
  }

  /** Copies references without reading any container, so a million take a few milliseconds. */
  void snapshot(Consumer<Image> images) {
    for (int from = 0; from < size; from += Image.MAX_WEIGHT) {
      Container[] some =
          Arrays.copyOfRange(containers, from, Math.min(size, from + Image.MAX_WEIGHT));
      images.accept(new Image.ContainersImage(Collections.unmodifiableList(Arrays.asList(some))));
    }
  }

  void drop(Set<ContainerId> ids) {
    List<Container> kept = stream().filter(container -> !ids.contains(container.id())).toList();
    containers = new Container[numbers.length];
    size = 0;
    newest = Long.MIN_VALUE;
    kept.forEach(this::put);
  }
}
