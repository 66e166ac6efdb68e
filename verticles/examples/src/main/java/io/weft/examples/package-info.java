/**
 * The verticles and masters that the manual runs. {@link io.weft.examples.Greeter} is the simplest
 * verticle, and needs only Vert.x. {@link io.weft.examples.CountPrimes} is the simplest master.
 */
@NullMarked
package io.weft.examples;

import org.jspecify.annotations.NullMarked;
