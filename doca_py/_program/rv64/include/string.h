/* The string functions that the fake runs. */
#pragma once

#include <stddef.h>

void *memchr(const void *memory, int byte, size_t size);
int memcmp(const void *left, const void *right, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

char *strcat(char *to, const char *from);
char *strchr(const char *text, int character);
int strcmp(const char *left, const char *right);
char *strcpy(char *to, const char *from);
size_t strlen(const char *text);
char *strncat(char *to, const char *from, size_t limit);
int strncmp(const char *left, const char *right, size_t limit);
char *strncpy(char *to, const char *from, size_t size);
size_t strnlen(const char *text, size_t limit);
char *strrchr(const char *text, int character);
char *strstr(const char *text, const char *part);
