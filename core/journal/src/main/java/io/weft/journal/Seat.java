package io.weft.journal;

import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A place in the group, as one member sees it.
 *
 * @param id the holder's name and a mark of its disk. One that has lost its disk must not vote as
 *     if it remembered.
 * @param voting false until the holder has caught up
 * @param inTouch whether the holder has answered lately
 * @param lag how many committed appends it lacks, if that is known
 */
record Seat(String id, boolean voting, boolean inTouch, @Nullable Long lag) {
  static String newId(String name, Random random) {
    return name + "/" + HexFormat.of().toHexDigits(random.nextLong());
  }

  static String nameIn(String id) {
    return id.substring(0, id.contains("/") ? id.indexOf('/') : id.length());
  }

  String name() {
    return nameIn(id);
  }

  boolean votesNow() {
    return voting && inTouch;
  }

  static boolean majorityOf(List<Seat> seats, Predicate<Seat> counted) {
    return 2 * seats.stream().filter(Seat::voting).filter(counted).count() > votes(seats);
  }

  static int votes(List<Seat> seats) {
    return (int) seats.stream().filter(Seat::voting).count();
  }
}
