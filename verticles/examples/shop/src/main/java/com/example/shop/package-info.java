/**
 * A web shop in two verticles. {@link com.example.shop.Storefront} serves visitors, and asks {@link
 * com.example.shop.OrderWorker} over the event bus to store their orders.
 */
package com.example.shop;
