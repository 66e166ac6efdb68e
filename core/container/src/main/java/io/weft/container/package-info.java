/**
 * The main class of a verticle's JVM. It may share a class path with the user's own Vert.x 5 and
 * Jackson, so nothing in this module uses a JSON mapper or a logging library.
 */
@NullMarked
package io.weft.container;

import org.jspecify.annotations.NullMarked;
