/**
 * What runs inside a verticle's JVM; begin with {@link io.weft.container.ContainerMain}. This
 * module may share a class path with the user's own Vert.x 5 and Jackson, so it uses no JSON mapper
 * and no logging library.
 */
@NullMarked
package io.weft.container;

import org.jspecify.annotations.NullMarked;
